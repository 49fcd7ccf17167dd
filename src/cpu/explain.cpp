// Describes a plan, and counts its loops and its memory.
#include "cpu/explain.hpp"

#include <weft/core/errors.hpp>

#include "cpu/threads.hpp"
#include "program/formula_text.hpp"

namespace weft::detail {
namespace {

/// In the largest unit that leaves two digits.
std::string amount(std::size_t bytes) {
    constexpr std::size_t kibibyte = 1 << 10;
    constexpr std::size_t mebibyte = 1 << 20;
    if (bytes < 10 * kibibyte) return text_of(bytes, " bytes");
    if (bytes < 10 * mebibyte) return text_of((bytes + kibibyte / 2) / kibibyte, " KiB");
    return text_of((bytes + mebibyte / 2) / mebibyte, " MiB");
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

std::string describe(const Step& step, const Plan& plan, const Arguments& arguments) {
    const Stage& stage = step.stage();
    std::string text =
        text_of("  #", step.node - plan.program.nodes.data() + 1, " = ", text_of_node(*step.node, arguments),
                ": ", name_of(stage.type), " ", stage.result_extents());
    if (step.is_in_join) return text + ", straight to its place in the join\n";
    if (step.is_in_output) return text + ", where the last stage overwrites it\n";
    if (!step.is_output) return text + text_of(", in a panel of ", step.box.part(0, stage.rank), "\n");
    if (step.parts > 1) text += text_of(", merged from ", step.parts, " parts");
    if (step.node->destination) return text + ", to the destination\n";
    return text + text_of(", written out in ", amount(static_cast<std::size_t>(stage.result_bytes())),
                          " because ", words_for(step.reason), "\n");
}

}  // namespace

Explanation explain_plan(const Plan& plan, const Arguments& arguments) {
    const Index threads = available_threads();
    Explanation result;
    result.scratch_bytes = static_cast<std::size_t>(plan.scratch_bytes(threads));
    for (const Loop& loop : plan.loops) {
        result.text +=
            text_of("loop ", ++result.loops, ": ", loop.root().extents, " in ", counted(loop.tiles, "tile"));
        if (loop.tiles > 1) result.text += text_of(" of ", loop.tile);
        result.text += text_of(" on ", counted(threads_for(loop, threads), "thread"), "\n");
        for (const Step& step : loop.steps) {
            result.text += describe(step, plan, arguments);
            result.scratch_bytes += static_cast<std::size_t>(step.parts * step.part_bytes);
            if (step.is_output && !step.node->destination) {
                result.temporary_bytes += static_cast<std::size_t>(step.stage().result_bytes());
            }
        }
    }
    for (const char* rewrite : plan.program.rewrites) result.text += text_of("rewrite: ", rewrite, "\n");
    std::string temporaries =
        result.temporary_bytes == 0 ? "no temporary" : amount(result.temporary_bytes) + " of temporaries";
    // Those whose lives do not overlap share memory.
    if (const auto shared = static_cast<std::size_t>(plan.shared_bytes); shared < result.temporary_bytes)
        temporaries += " in " + amount(shared);
    result.text =
        text_of(counted(result.loops, "loop"), ", ", temporaries, ", ", amount(result.scratch_bytes),
                " of scratch, ", name_of(machine().isa), "\n", result.text);
    return result;
}

}  // namespace weft::detail
