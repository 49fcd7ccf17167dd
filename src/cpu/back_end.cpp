// A plan, as an `Executable`.
#include "cpu/back_end.hpp"

#include "cpu/execute.hpp"
#include "cpu/explain.hpp"
#include "cpu/plan/caches.hpp"
#include "cpu/plan/tuning.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

class CpuExecutable final : public Executable {
public:
    explicit CpuExecutable(Plan plan) : plan_(std::move(plan)) {}

    void run(const Arguments& arguments, KeptMemory& memory) const override {
        execute(plan_, arguments, memory);
    }
    Explanation explain(const Arguments& arguments) const override { return explain_plan(plan_, arguments); }
    const Program& program() const override { return plan_.program; }

    double serial_cycles() const override {
        double cycles = 0;
        for (const Loop& loop : plan_.loops) cycles += loop.parallel ? 0 : loop.cycles;
        return cycles;
    }

private:
    Plan plan_;
};

/// The least size of a temporary that dwarfs the arrays which the program is given.
Index dwarfing_bytes(const Program& program) {
    Index largest = 0;
    for (const Node& node : program.nodes) {
        if (node.destination) largest = std::max(largest, node.stage.result_bytes());
        for (std::size_t k = 0; k < node.stage.inputs.size(); ++k) {
            if (node.stage.inputs[k].source.kind == Source::Kind::memory)
                largest = std::max(largest, bytes_read(node.stage, k));
        }
    }
    return std::max(tuning::least_recomputed_bytes,
                    static_cast<Index>(std::min(tuning::dwarfing_ratio * as_double(largest), 0x1p62)));
}

/// The nodes of at least `bytes` that are held whole and have several readers, from the last to the first.
std::vector<Index> shared_temporaries(const Plan& plan, Index bytes) {
    std::vector<Index> nodes;
    for (const Loop& loop : plan.loops) {
        for (const Step& step : loop.steps) {
            const Node& node = *step.node;
            const Index held = step.is_output ? node.stage.result_bytes()
                                              : step.box.part(0, node.stage.rank).product() * node.stage.size;
            if (!node.destination && !node.finishes_first && node.readers > 1 && held >= bytes)
                nodes.push_back(&node - plan.program.nodes.data());
        }
    }
    std::ranges::sort(nodes, std::greater());
    return nodes;
}

Index bytes_of(const Plan& plan) { return plan.shared_bytes + plan.scratch_bytes(1); }

/// `plan`, or one that needs far less memory because it computes some values again.
Plan with_less_memory(Plan plan) {
    const Index bytes = dwarfing_bytes(plan.program);
    std::optional<Plan> trial;
    for (int round = 0; round < tuning::most_recomputing_rounds; ++round) {
        const Plan& last = trial ? *trial : plan;
        const std::vector<Index> nodes = shared_temporaries(last, bytes);
        if (nodes.empty() || std::ssize(nodes) > tuning::most_recomputed_values) break;
        Program program = last.program;
        if (!recompute_for_each_reader(program, nodes, bytes)) break;
        trial = make_plan(std::move(program), machine());
    }
    return trial && bytes_of(*trial) < bytes_of(plan) / 2 ? std::move(*trial) : std::move(plan);
}

Plan plan_of(Program program, bool fuses) {
    if (std::ranges::any_of(program.nodes, [](const Node& node) { return node.stage.is<op::Attention>(); }))
        program.note_rewrite("a softmax that feeds a product streams over the keys, and skips masked tiles");
    Plan plan = make_plan(std::move(program), machine(), fuses);
    const bool is_large = fuses && bytes_of(plan) >= tuning::least_recomputed_bytes;
    return is_large ? with_less_memory(std::move(plan)) : std::move(plan);
}

/// Of all its temporaries together, whether or not they live at the same time.
Index temporary_bytes_of(const Plan& plan) {
    Index bytes = 0;
    for (const Loop& loop : plan.loops) {
        for (const Step& step : loop.steps)
            bytes += step.is_output && !step.node->destination ? step.stage().result_bytes() : 0;
    }
    return bytes;
}

double cycles_of(const Plan& plan) {
    double cycles = 0;
    for (const Loop& loop : plan.loops) cycles += loop.cycles;
    return cycles;
}

}  // namespace

std::shared_ptr<const Executable> compile_for_cpu(Program program, bool fuses) {
    return std::make_shared<CpuExecutable>(plan_of(std::move(program), fuses));
}

std::shared_ptr<const Executable> compile_better_for_cpu(Program usual, Program other) {
    Plan first = plan_of(std::move(usual), true), second = plan_of(std::move(other), true);
    const bool is_better = tuning::for_interpreting * cycles_of(second) < cycles_of(first) &&
                           temporary_bytes_of(second) <= temporary_bytes_of(first);
    return std::make_shared<CpuExecutable>(std::move(is_better ? second : first));
}

}  // namespace weft::detail
