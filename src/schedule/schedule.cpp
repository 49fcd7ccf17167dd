// Finds the conflicts between statements, and runs their plans.
#include <atomic>
#include <functional>
#include <ostream>
#include <weft/schedule/schedule.hpp>

#include "exec/direct.hpp"
#include "exec/execute.hpp"
#include "exec/task_graph.hpp"
#include "plan/cost_model.hpp"
#include "plan/overlap.hpp"
#include "stages/map.hpp"

namespace weft {
namespace detail {
namespace {

/// One statement, ready to run.
class Planned {
public:
    Planned(const Operand& destination, const Operand& value) : extents_(destination.extents) {
        check_writable(destination);
        plan_ = make_plan(std::array{Assignment{destination, broadcast_formula(value, extents_)}});
        if (!extents_.contains(0)) written_ = footprint_of(destination);
        for (const Node& node : plan_.graph.nodes) {
            for (std::size_t k = 0; k < node.stage->inputs.size(); ++k) {
                const Input& input = node.stage->inputs[k];
                if (input.source.kind != Source::Kind::memory) continue;
                read_.push_back(footprint_of(input.source, read_extents(*node.stage, k), input.strides));
            }
        }
        for (const Loop& loop : plan_.loops) cycles_ += loop.cycles;
        if (plan_.graph.size() == 1 && plan_.graph[0].stage->kind == Stage::Kind::map) {
            formula_ = static_cast<const MapStage*>(plan_.graph[0].stage);
            for (const Input& input : formula_->inputs)
                operands_.push_back({&input.source, input.strides.begin()});
        }
    }

    bool waits_for(const Planned& earlier) const {
        return may_overlap(written_, earlier.written_) || reads(earlier.written_) || earlier.reads(written_);
    }

    /// Why it must wait for `earlier`; empty if it need not.
    std::string conflict_with(const Planned& earlier) const {
        std::string reasons;
        const auto note = [&](bool holds, const char* reason) {
            if (holds) reasons += text_of(reasons.empty() ? "" : ", ", reason);
        };
        note(reads(earlier.written_), "read after write");
        note(earlier.reads(written_), "write after read");
        note(may_overlap(written_, earlier.written_), "write after write");
        return reasons;
    }

    void run(Memory& memory) {
        if (formula_) {
            const Operand& to = *plan_.graph[0].destination;
            const Erased value{&formula_->arithmetic.kernel, formula_->arithmetic.closure, to.extents,
                               operands_};
            if (evaluate_directly({&to.source, to.strides.begin()}, to.extents, value)) return;
            formula_ = nullptr;
        }
        execute(plan_, memory);
    }

    double cycles() const { return cycles_; }
    /// Whether it leaves other threads idle.
    bool is_serial() const { return std::ranges::none_of(plan_.loops, &Loop::parallel); }

    std::string description() const {
        std::string names;
        for (const Node& node : plan_.graph.nodes)
            names += text_of(names.empty() ? "" : ", ", node.stage->name);
        return text_of(extents_, " from ", names.empty() ? "nothing" : names);
    }

private:
    bool reads(const Footprint& array) const {
        return std::ranges::any_of(read_, [&](const Footprint& own) { return may_overlap(own, array); });
    }

    PerAxis extents_;
    Plan plan_;
    Footprint written_;
    std::vector<Footprint> read_;
    double cycles_ = 0;
    const MapStage* formula_ = nullptr;  // if it is all of the statement, and may need no plan
    std::vector<OperandRef> operands_;
};

}  // namespace
}  // namespace detail

struct Schedule::Contents {
    struct Entry {
        Statement name;
        detail::Planned planned;
        std::vector<Statement> conflicts;
        std::exception_ptr failure;  // its own, or that of one that it waits for
        std::size_t memory = 0;      // which it uses when statements run side by side
    };

    std::vector<Entry> entries;  // by rising name
    bool analysed = false;
    std::vector<std::vector<std::size_t>> earlier;    // the conflicts that no others imply
    std::vector<detail::Memory> memories;             // for temporaries and scratch
    std::unique_ptr<detail::TaskGraph> side_by_side;  // if that is worth it

    static std::size_t place_of(const Contents* contents, Statement statement) {
        if (contents) {
            const auto found = std::ranges::lower_bound(contents->entries, statement, {}, &Entry::name);
            if (found != contents->entries.end() && found->name == statement) {
                return static_cast<std::size_t>(found - contents->entries.begin());
            }
        }
        detail::fail<ValueError>("Schedule: the statement was removed, or belongs to another schedule");
    }

    std::vector<Statement> conflicts_of(const detail::Planned& planned) const {
        std::vector<Statement> conflicts;
        for (const Entry& entry : entries) {
            if (planned.waits_for(entry.planned)) conflicts.push_back(entry.name);
        }
        return conflicts;
    }

    /// A chain of statements may have a conflict for every pair, but needs only one link for each. Those
    /// that never run at the same time share their memory.
    void link() {
        earlier.assign(entries.size(), {});
        std::vector<std::vector<std::uint64_t>> ancestors(entries.size());  // a bit for each earlier entry
        std::vector<std::size_t> last_users;                                // of each memory
        for (std::size_t k = 0; k < entries.size(); ++k) {
            std::vector<std::uint64_t>& own = ancestors[k];
            own.resize(k / 64 + 1);
            const auto precedes = [&](std::size_t other) { return (own[other / 64] >> other % 64 & 1) != 0; };
            const std::vector<Statement>& conflicts = entries[k].conflicts;
            for (std::size_t left = conflicts.size(); left-- > 0;) {
                const std::size_t other = place_of(this, conflicts[left]);
                if (precedes(other)) continue;
                earlier[k].push_back(other);
                std::ranges::transform(ancestors[other], own, own.begin(), std::bit_or());
                own[other / 64] |= std::uint64_t{1} << other % 64;
            }
            entries[k].memory =
                static_cast<std::size_t>(std::ranges::find_if(last_users, precedes) - last_users.begin());
            if (entries[k].memory == last_users.size()) last_users.emplace_back();
            last_users[entries[k].memory] = k;
        }
        memories.resize(last_users.size());
    }

    /// Statements that fill all threads by themselves gain nothing from running side by side.
    void analyse() {
        side_by_side.reset();
        link();
        std::vector<double> finish(entries.size());
        double total = 0;
        for (std::size_t k = 0; k < entries.size(); ++k) {
            for (const std::size_t other : earlier[k]) finish[k] = std::max(finish[k], finish[other]);
            const double cycles = entries[k].planned.is_serial() ? entries[k].planned.cycles() : 0;
            finish[k] += cycles;
            total += cycles;
        }
        if (!entries.empty() && total - std::ranges::max(finish) > detail::least_parallel_cycles) {
            side_by_side =
                std::make_unique<detail::TaskGraph>(earlier, [this](std::size_t k) { run_unless_doomed(k); });
        }
        analysed = true;
    }

    void run_unless_doomed(std::size_t k) noexcept {
        Entry& entry = entries[k];
        entry.failure = nullptr;
        for (const std::size_t other : earlier[k]) {
            if (entries[other].failure) entry.failure = entries[other].failure;
        }
        try {
            if (!entry.failure) entry.planned.run(memories[entry.memory]);
        } catch (...) {
            entry.failure = std::current_exception();
        }
    }
};

Schedule::Schedule() noexcept = default;
Schedule::Schedule(Schedule&&) noexcept = default;
Schedule& Schedule::operator=(Schedule&&) noexcept = default;
Schedule::~Schedule() = default;

Schedule::Statement Schedule::add_erased(const detail::Operand& destination, const detail::Operand& value) {
    static std::atomic<std::uint64_t> last_id = 0;
    detail::Planned planned(destination, value);
    if (!contents_) contents_ = std::make_unique<Contents>();
    Statement name;
    name.id_ = ++last_id;
    std::vector<Statement> conflicts = contents_->conflicts_of(planned);
    contents_->entries.push_back({name, std::move(planned), std::move(conflicts), nullptr});
    contents_->analysed = false;
    return name;
}

std::vector<Schedule::Statement> Schedule::conflicts(Statement statement) const {
    const std::size_t place = Contents::place_of(contents_.get(), statement);
    return contents_->entries[place].conflicts;
}

std::vector<Schedule::Statement> Schedule::conflicts_erased(const detail::Operand& destination,
                                                            const detail::Operand& value) const {
    const detail::Planned planned(destination, value);
    return contents_ ? contents_->conflicts_of(planned) : std::vector<Statement>();
}

void Schedule::remove(Statement statement) {
    const auto place = static_cast<Index>(Contents::place_of(contents_.get(), statement));
    contents_->entries.erase(contents_->entries.begin() + place);
    for (Contents::Entry& entry : contents_->entries) {
        const auto [first, end] = std::ranges::equal_range(entry.conflicts, statement);
        entry.conflicts.erase(first, end);
    }
    contents_->analysed = false;
}

void Schedule::run() {
    if (!contents_) return;
    if (!contents_->analysed) contents_->analyse();
    if (!contents_->side_by_side || !detail::TaskGraph::may_run()) {
        for (Contents::Entry& entry : contents_->entries) entry.planned.run(contents_->memories[0]);
        return;
    }
    contents_->side_by_side->run();
    for (const Contents::Entry& entry : contents_->entries) {
        if (entry.failure) std::rethrow_exception(entry.failure);
    }
}

std::size_t Schedule::size() const { return contents_ ? contents_->entries.size() : 0; }

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
    using detail::text_of;
    for (std::size_t k = 0; k < schedule.size(); ++k) {
        const auto& entries = schedule.contents_->entries;
        out << text_of(k + 1, ": ", entries[k].planned.description(), "\n");
        for (const Schedule::Statement other : entries[k].conflicts) {
            const std::size_t place = Schedule::Contents::place_of(schedule.contents_.get(), other);
            out << text_of("   waits for ", place + 1, ": ",
                           entries[k].planned.conflict_with(entries[place].planned), "\n");
        }
    }
    return out;
}

}  // namespace weft
