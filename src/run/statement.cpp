// One statement of a schedule, ready to run, and what it reads and writes.
#include "run/statement.hpp"

#include <weft/core/errors.hpp>

#include "program/formula_text.hpp"
#include "run/workbench.hpp"

namespace weft::detail {
namespace {

bool any_overlap(const std::vector<Footprint>& some, const std::vector<Footprint>& others) {
    return std::ranges::any_of(some, [&](const Footprint& one) {
        return std::ranges::any_of(others, [&](const Footprint& other) { return may_overlap(one, other); });
    });
}

}  // namespace

PlannedStatement::PlannedStatement(std::span<const Assignment> assignments)
    : assignments_(assignments.begin(), assignments.end()) {
    if (auto parts = by_place(assignments)) {
        assignments_ = std::move(parts->device);
        host_part_ = std::make_unique<PlannedStatement>(parts->host);
        read = host_part_->read;
        written = host_part_->written;
    }
    const BorrowedWorkbench workbench;
    executable_ = prepare(assignments_, workbench->writes, workbench->numbering);
    if (!executable_) return;
    const Arguments arguments = workbench->numbering.arguments();
    slots_.assign(arguments.slots.begin(), arguments.slots.end());
    constants_.assign(arguments.constants.begin(), arguments.constants.end());

    for (const Assignment& assignment : assignments_) {
        if (!assignment.destination.extents.contains(0))
            written.push_back(footprint_of(assignment.destination));
    }
    for (const Node& node : executable_->program().nodes) {
        for (std::size_t k = 0; k < node.stage.inputs.size(); ++k) {
            Input input = node.stage.inputs[k];
            if (input.source.kind != Source::Kind::memory) continue;
            input.source.base = pointer_to(slots_[static_cast<std::size_t>(input.source.number)]);
            read.push_back(footprint_of(input.source, node.stage.read_extents(k), input.strides.begin()));
        }
    }
}

void PlannedStatement::run(KeptMemory& memory) {
    may_be_small_ = may_be_small_ && run_if_small(assignments_, memory);
    if (!may_be_small_ && executable_) executable_->run({slots_, constants_}, memory);
    if (host_part_) host_part_->run(memory);
}

bool PlannedStatement::uses_device() const {
    return !assignments_.empty() && assignments_[0].destination.source.place == Place::device;
}

std::string PlannedStatement::conflict_with(const PlannedStatement& earlier) const {
    std::string reasons;
    const auto note = [&](bool holds, const char* reason) {
        if (holds) reasons += text_of(reasons.empty() ? "" : ", ", reason);
    };
    note(any_overlap(read, earlier.written), "read after write");
    note(any_overlap(written, earlier.read), "write after read");
    note(any_overlap(written, earlier.written), "write after write");
    return reasons;
}

std::string PlannedStatement::description() const {
    constexpr Index most_listed = 8;
    std::string text;
    for (const Assignment& assignment : assignments_)
        text += text_of(text.empty() ? "" : ", ", assignment.destination.extents);
    if (!executable_) return text + " from nothing";
    const Program& program = executable_->program();
    const Index first = std::max<Index>(program.size() - most_listed, 0);
    text += first == 0 ? " from " : " from ..., ";
    for (Index node = first; node < program.size(); ++node) {
        text +=
            text_of(node == first ? "" : ", ", program[node].readers > 0 ? text_of("#", node + 1, " = ") : "",
                    text_of_node(program[node], {slots_, constants_}));
    }
    return host_part_ ? text_of(text, "; ", host_part_->description()) : text;
}

}  // namespace weft::detail
