// Describes a plan, and counts its loops and its memory.
#include <ostream>
#include <weft/eval/explain.hpp>

#include "core/machine.hpp"
#include "exec/threads.hpp"
#include "plan/overlap.hpp"
#include "plan/plan.hpp"
#include "stages/map.hpp"

namespace weft {
namespace detail {
namespace {

std::string amount(std::size_t bytes) {
    if (bytes < 10 << 10) return text_of(bytes, " bytes");
    return bytes < 10 << 20 ? text_of((bytes + 512) >> 10, " KiB")
                            : text_of((bytes + (1 << 19)) >> 20, " MiB");
}

std::string counted(std::integral auto count, const char* noun) {
    return text_of(count, " ", noun, count == 1 ? "" : "s");
}

const char* words_for(Reason reason) {
    switch (reason) {
        case Reason::shared: return "several loops read it";
        case Reason::overlap: return "it depends on elements that the assignment overwrites";
        case Reason::recomputed: return "several tiles of its reader need the same elements";
        case Reason::slower: return "fusing it would be slower";
        case Reason::too_many: return "its reader's loop has as many stages as one may have";
        default: return "fusion is off";
    }
}

/// For each node, whether only products read it.
std::vector<bool> factors_in(const Graph& graph) {
    std::vector<bool> factors(graph.nodes.size(), true);
    for (const Node& node : graph.nodes) {
        for (const Index producer : node.producers) {
            if (producer != no_node && node.stage->kind != Stage::Kind::product)
                factors[static_cast<std::size_t>(producer)] = false;
        }
    }
    return factors;
}

/// Whether all that the loop does is to lay out a factor for a product.
bool only_packs(const Loop& loop, const std::vector<bool>& factors) {
    const auto moves_elements = [](const Step& step) {
        const Stage::Kind kind = step.stage->kind;
        return kind == Stage::Kind::map || kind == Stage::Kind::gather || kind == Stage::Kind::join;
    };
    return loop.output.place == Binding::Place::temporary &&
           factors[static_cast<std::size_t>(loop.steps.back().node)] && loop.reason != Reason::overlap &&
           loop.reason != Reason::fusion_off && std::ranges::all_of(loop.steps, moves_elements);
}

std::string describe(const Step& step, const Graph& graph) {
    const Stage& stage = *step.stage;
    std::string text = text_of("  #", step.node + 1, " = ", stage.name, "(");
    constexpr std::size_t most_listed = 8;
    for (std::size_t k = 0; k < std::min(stage.inputs.size(), most_listed); ++k) {
        const Index producer = graph[step.node].producers[k];
        const bool positions = stage.inputs[k].source.kind == Source::Kind::positions;
        text += text_of(k > 0 ? ", " : "", producer != no_node ? text_of("#", producer + 1)
                                           : positions         ? "positions"
                                                               : "array");
    }
    return text + text_of(stage.inputs.size() > most_listed ? ", ...) " : ") ", name_of(stage.type), " ",
                          stage.result_extents());
}

std::string describe(const Loop& loop, const Graph& graph, Index threads) {
    std::string text = text_of(loop.root().extents, " in ", counted(loop.tiles, "tile"));
    if (loop.tiles > 1) text += text_of(" of ", loop.tile);
    text += text_of(" on ", counted(threads_for(loop, threads), "thread"), "\n");
    for (const Step& step : loop.steps) {
        text += describe(step, graph);
        if (&step != &loop.steps.back())
            text += text_of(", in a panel of ", step.box.part(0, step.stage->rank), "\n");
    }
    if (loop.parts > 1) text += text_of(", merged from ", loop.parts, " parts");
    if (loop.output.place == Binding::Place::fixed) return text + ", to the destination\n";
    return text + text_of(", written out in ", amount(static_cast<std::size_t>(loop.root().result_bytes())),
                          " because ", words_for(loop.reason), "\n");
}

}  // namespace

Explanation explain_assignment(const Operand* destination, const Operand& value) {
    // A new tensor is somewhere that no operand is.
    Operand target{value.source, value.extents, dense_strides(value.extents)};
    target.source.kind = Source::Kind::memory;
    target.source.base = nullptr;
    target.source.offset = -value.extents.product();
    if (destination) check_writable(target = *destination);
    const Plan plan = make_plan(std::array{Assignment{target, broadcast_formula(value, target.extents)}});

    const Index threads = available_threads();
    const std::vector<bool> factors = factors_in(plan.graph);
    Explanation result;
    result.scratch_bytes = static_cast<std::size_t>(plan.scratch_bytes(threads));
    for (const Loop& loop : plan.loops) {
        const bool packs = only_packs(loop, factors);
        if (loop.output.place == Binding::Place::temporary) {
            (packs ? result.scratch_bytes : result.temporary_bytes) +=
                static_cast<std::size_t>(loop.root().result_bytes());
        }
        result.scratch_bytes += static_cast<std::size_t>(loop.partial_bytes);
        result.text += text_of(packs ? "packing" : text_of("loop ", ++result.loops), ": ",
                               describe(loop, plan.graph, threads));
    }
    const std::string temporaries =
        result.temporary_bytes == 0 ? "no temporary" : amount(result.temporary_bytes) + " of temporaries";
    result.text =
        text_of(counted(result.loops, "loop"), ", ", temporaries, ", ", amount(result.scratch_bytes),
                " of scratch, ", name_of(machine().isa), "\n", result.text);
    return result;
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Explanation& plan) { return out << plan.text; }

}  // namespace weft
