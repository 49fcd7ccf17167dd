// Follows the axes of a loop back through the stages that it reads.
//
// Take `e / sum<1>(e, keepdims)`, where `e` is a stage of shape (1000, 64). The root is the division.
//
//   - Cut axis 0. A tile of rows 16 to 31 reads the sums by the strides (1, 0), so it needs sums 16 to 31.
//     Those, and the division itself, need rows 16 to 31 of `e`. No other tile needs any of that, so both
//     stages join the loop, and their results live in panels.
//   - Cut axis 1. The stride of the sums along it is 0, so every tile needs all 1000. They are left out.
//     Then so is `e`, since it has a reader that must run in an earlier loop.
//
// That earlier loop is the sum's. There `e` joins as a second output: it is written out, for the division,
// by the same tiles that sum it. A stage that the loop does not read at all joins as an output too, if it
// passes over the same array. So the three updates of an Adam step share one pass over memory.
#include "cpu/plan/fusion.hpp"

#include "program/coordinates.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

// These bound the time that planning takes for each loop.
constexpr std::size_t most_members = 32;
constexpr std::size_t most_candidates = 64;
constexpr Index most_neighbours = 16;

/// A cheap stage that is this many times smaller than the loop may be computed again by each tile.
constexpr double negligible_ratio = 8;

/// The most indices along an axis that neighbouring tiles may both compute of a costlier map.
constexpr Index widest_halo = 8;

Need whole_axis(Index extent) { return {0, extent - 1}; }

/// What `reader` needs of axis `to`, of `extent`, of the producer of its input `k`.
Need need_through(const Member& reader, const Stage& stage, std::size_t k, const Coordinates& map, Index to,
                  Index extent) {
    if (to >= map.flat_from) return whole_axis(extent);
    Need sum{map.start[to], map.start[to]};
    for (std::size_t from = 0; from < map.steps.size(); ++from) {
        const Index step = map.steps[from][to];
        if (step == 0) continue;
        Need part = reader.needs[from];
        if (!stage.domains.empty()) {
            const Index begin = stage.domains[k].begin[static_cast<Index>(from)];
            part.first -= begin;
            part.last -= begin;
        }
        sum.first += step * (step > 0 ? part.first : part.last);
        sum.last += step * (step > 0 ? part.last : part.first);
        if (part.step == 0) continue;
        if (sum.step != 0 && sum.axis != part.axis) return whole_axis(extent);
        sum.axis = part.axis;
        sum.step += step * part.step;
        // A step that cancels out no longer says which indices the tile covers.
        if (std::abs(sum.step) < std::abs(step * part.step)) return whole_axis(extent);
    }
    return sum;
}

Need united(const Need& a, const Need& b, Index extent) {
    if (a.step != b.step || (a.step != 0 && a.axis != b.axis)) return whole_axis(extent);
    return {std::min(a.first, b.first), std::max(a.last, b.last), a.axis, a.step};
}

/// The axes of the loop along which different tiles need different elements.
AxisSet parted_along(const Member& member) {
    AxisSet axes = 0;
    for (const Need& need : member.needs) {
        if (need.last - need.first < std::abs(need.step)) axes |= bit(need.axis);
    }
    return axes;
}

/// The axes of the loop that move its box. Neighbouring boxes may overlap.
AxisSet moved_along(const Member& member) {
    AxisSet axes = 0;
    for (const Need& need : member.needs) axes |= need.step != 0 ? bit(need.axis) : 0;
    return axes;
}

class Fuser {
public:
    Fuser(const Graph& graph, Index root, AxisSet tiled, Limits limits)
        : graph_(graph), root_(graph[root].stage), tiled_(tiled), limits_(limits) {
        Member first{root, {}, root_.rank, 0, true};
        for (Index axis = 0; axis < root_.extents.size(); ++axis) {
            first.needs.push_back(has(tiled, axis) ? Need{0, 0, axis, 1} : whole_axis(root_.extents[axis]));
        }
        join(std::move(first));
    }

    Group finish() && {
        while (!candidates_.empty()) {
            Member next = std::move(candidates_.back());
            candidates_.pop_back();
            const Node& node = graph_[next.node];
            next.is_output = node.destination || graph_.readers_left(next.node) < node.readers;
            const std::optional<Reason> obstacle = obstacle_to(next);
            if (!obstacle) {
                join(std::move(next));
            } else if (next.readers > 0) {
                group_.left_out.emplace_back(next.node, *obstacle);
            }
        }
        std::ranges::sort(group_.members, std::greater(), &Member::node);
        return std::move(group_);
    }

private:
    std::optional<Reason> obstacle_to(const Member& next) const {
        const Node& node = graph_[next.node];
        const bool shares_only_halo = (tiled_ & ~moved_along(next)) == 0;
        const bool is_negligible =
            negligible_ratio * volume(node.stage.result_extents()) <= volume(root_.extents);
        const bool may_repeat = node.stage.repeatable ? shares_only_halo || is_negligible
                                                      : shares_only_halo && feeds_stencil(next);
        const auto is_in_time = [&](Index writer) {
            return graph_.is_placed(writer) || reads_in_step(next, writer);
        };
        if (node.finishes_first || !std::ranges::all_of(node.overwriters, is_in_time)) return Reason::overlap;
        if (next.readers < graph_.readers_left(next.node)) return Reason::shared;
        if (next.is_output && !(limits_.several_outputs && is_covered_once(next))) return Reason::shared;
        if ((tiled_ & ~parted_along(next)) != 0 && !may_repeat) return Reason::recomputed;
        const bool one_product_too_many =
            node.stage.is<op::Product>() && (limits_.products == Limits::Products::none ||
                                             (limits_.products == Limits::Products::one && has_product_));
        if (!limits_.fuses || one_product_too_many) return Reason::slower;
        if (group_.members.size() == most_members) return Reason::too_many;
        return std::nullopt;
    }

    /// Whether `member` is a map of which a map's tile needs a narrow halo. Its edges can be computed twice
    /// unnoticed, and sooner than all of it is written out.
    bool feeds_stencil(const Member& member) const {
        const auto is_near = [](const Need& need) {
            return need.step == 0 || need.last - need.first <= widest_halo;
        };
        const Stage& stage = graph_[member.node].stage;
        return root_.is<op::Map>() && !has_product_ && stage.is<op::Map>() && !has_effects(stage) &&
               std::ranges::all_of(member.needs, is_near);
    }

    /// Whether the tiles together compute each element of the stage, and none twice.
    bool is_covered_once(const Member& member) const {
        const Stage& stage = graph_[member.node].stage;
        AxisSet used = 0;
        for (Index axis = 0; const Need& need : member.needs) {
            const Index extent = stage.extents[axis++];
            if (need.step == 0 && need.first <= 0 && need.last >= extent - 1) continue;
            if (need != Need{0, 0, need.axis, 1} || root_.extents[need.axis] != extent ||
                has(used, need.axis))
                return false;
            used |= bit(need.axis);
        }
        return used == tiled_;
    }

    /// Whether `writer` is in the loop, and each tile of `reader` reads only what that tile of it overwrites.
    bool reads_in_step(const Member& reader, Index writer) const {
        const Index place = group_.find(writer);
        const Stage& stage = graph_[reader.node].stage;
        if (place == no_node || !stage.domains.empty()) return false;
        const std::vector<Need>& written = group_.members[static_cast<std::size_t>(place)].needs;
        const Input& destination = *graph_[writer].destination;
        return std::ranges::all_of(stage.inputs, [&](const Input& input) {
            if (std::ranges::count(graph_.program.overlapped_by(input), destination.source.number) == 0)
                return true;
            const auto partners =
                matching_axes(input, stage.extents, destination, graph_[writer].stage.extents);
            for (Index axis = 0; partners && axis < partners->size(); ++axis) {
                const Index partner = (*partners)[axis];
                if (partner >= 0 && reader.needs[static_cast<std::size_t>(axis)] !=
                                        written[static_cast<std::size_t>(partner)])
                    return false;
            }
            return partners.has_value();
        });
    }

    void join(Member given) {
        const Member& member = group_.members.emplace_back(std::move(given));
        const Node& node = graph_[member.node];
        has_product_ = has_product_ || node.stage.is<op::Product>();
        for (std::size_t k = 0; k < node.stage.inputs.size(); ++k) add_producer(member, k);
        if (!limits_.fuses || !limits_.several_outputs || !node.stage.domains.empty()) return;
        for (const Input& input : node.stage.inputs) add_siblings(member, input);
        if (node.destination) add_siblings(member, *node.destination);
    }

    /// The entry of `node` among the candidates, made if there is none. Null if it cannot be one.
    Member* candidate_for(Index node) {
        auto place = std::ranges::lower_bound(candidates_, node, {}, &Member::node);
        if (place != candidates_.end() && place->node == node) return &*place;
        const auto& left_out = group_.left_out;
        if (candidates_.size() == most_candidates || group_.find(node) != no_node ||
            std::ranges::count(left_out, node, &std::pair<Index, Reason>::first) > 0) {
            return nullptr;
        }
        const Stage& stage = graph_[node].stage;
        return &*candidates_.insert(
            place, {node, std::vector<Need>(static_cast<std::size_t>(stage.extents.size())), stage.rank});
    }

    void add_producer(const Member& reader, std::size_t k) {
        const Stage& reading = graph_[reader.node].stage;
        const Index producer = producer_of(reading.inputs[k]);
        Member* const candidate = producer == no_node ? nullptr : candidate_for(producer);
        if (!candidate) return;
        const Stage& stage = graph_[producer].stage;
        const Coordinates map = coordinates_of(reading.inputs[k], reading.read_extents(k), stage);
        for (Index axis = 0; Need & need : candidate->needs) {
            const Index extent = stage.extents[axis];
            const Need more = axis >= stage.rank || has(stage.whole, axis)
                                  ? whole_axis(extent)
                                  : need_through(reader, reading, k, map, axis, extent);
            need = candidate->readers == 0 ? more : united(need, more, extent);
            ++axis;
        }
        candidate->dense_from = std::min(candidate->dense_from, map.flat_from);
        ++candidate->readers;
    }

    /// The stages that nothing waits for, and that pass over `array` as `member` does.
    void add_siblings(const Member& member, const Input& array) {
        const std::span<const Index> passes = graph_.passes_over(array);
        if (!std::ranges::binary_search(passes, member.node)) return;
        const auto end = std::ranges::lower_bound(passes, group_.members[0].node);
        for (const Index other : std::span(end - std::min(most_neighbours, end - passes.begin()), end)) {
            if (graph_.is_placed(other) || graph_.readers_left(other) > 0) continue;
            const Node& node = graph_[other];
            for (const Input& input : node.stage.inputs) add_sibling(other, input, member, array);
            if (node.destination) add_sibling(other, *node.destination, member, array);
        }
    }

    void add_sibling(Index node, const Input& own, const Member& member, const Input& array) {
        const AxisList& extents = graph_[node].stage.extents;
        const auto partners = matching_axes(own, extents, array, graph_[member.node].stage.extents);
        if (!partners) return;
        std::vector<Need> needs;
        for (Index axis = 0; axis < extents.size(); ++axis) {
            const Index partner = axis < partners->size() ? (*partners)[axis] : -1;
            if (partner < 0 && extents[axis] != 1) return;
            needs.push_back(partner < 0 ? whole_axis(1) : member.needs[static_cast<std::size_t>(partner)]);
        }
        if (Member* const candidate = candidate_for(node)) candidate->needs = std::move(needs);
    }

    const Graph& graph_;
    const Stage& root_;
    AxisSet tiled_;
    Limits limits_;
    Group group_;
    std::vector<Member> candidates_;  // the latest is last, so all its readers have been decided
    bool has_product_ = false;
};

}  // namespace

PerAxis Member::box(const Stage& stage, const PerAxis& tile) const {
    PerAxis extents;
    for (const Need& need : needs) {
        const Index moved = need.step == 0 ? 0 : std::abs(need.step) * (tile[need.axis] - 1);
        extents.push_back(std::min(need.last - need.first + 1 + moved, stage.extents[extents.size()]));
    }
    return extents;
}

AxisSet Member::moved_by(const Input& input) const {
    AxisSet axes = 0;
    const Index* stride = input.strides.begin();
    for (const Need& need : needs) {
        if (*stride++ != 0 && need.step != 0) axes |= bit(need.axis);
    }
    return axes;
}

AxisSet Member::split_by(const Stage& stage) const {
    AxisSet axes = 0;
    for (const Need& need : std::span(needs).subspan(static_cast<std::size_t>(stage.rank))) {
        if (need.step != 0) axes |= bit(need.axis);
    }
    return axes;
}

Index Group::find(Index node) const {
    const auto found = std::ranges::find(members, node, &Member::node);
    return found == members.end() ? no_node : found - members.begin();
}

Group fuse(const Graph& graph, Index root, AxisSet tiled, Limits limits) {
    return Fuser(graph, root, tiled, limits).finish();
}

}  // namespace weft::detail
