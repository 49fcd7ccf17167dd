// Follows the axes of a loop back through the stages that it reads.
#include "plan/fusion.hpp"

namespace weft::detail {
namespace {

/// These bound the time that planning takes for each loop.
constexpr std::size_t most_members = 32;
constexpr std::size_t most_candidates = 64;

Reach whole_axis(Index extent) { return {0, extent - 1}; }

PerAxis unravelled(Index position, const Stage& stage, Index flat_from) {
    PerAxis index(stage.rank, 0);
    if (flat_from < stage.rank) {
        const Index flat = stage.extents.part(flat_from, stage.rank).product();
        index[stage.rank - 1] = position % flat;
        position /= flat;
    }
    for (Index axis = flat_from; axis-- > 0; position /= stage.extents[axis])
        index[axis] = position % stage.extents[axis];
    return index;
}

/// Whether no coordinate runs over the end of its axis, into the next.
bool stays_inside(const Coordinates& map, const Stage& producer, const PerAxis& extents) {
    for (Index to = 0; to < producer.rank; ++to) {
        Index low = map.start[to];
        Index high = low;
        Index from = 0;
        for (const PerAxis& step : map.steps) (step[to] < 0 ? low : high) += step[to] * (extents[from++] - 1);
        const Index extent = to < map.flat_from
                                 ? producer.extents[to]
                                 : producer.extents.part(map.flat_from, producer.rank).product();
        if (low < 0 || high >= extent) return false;
    }
    return true;
}

/// What `reader` needs of axis `to` of the producer of its input `k`.
Reach reach_through(const Member& reader, const Stage& stage, std::size_t k, const Coordinates& map,
                    Index to) {
    const Index extent = stage.inputs[k].source.stage()->extents[to];
    if (to >= map.flat_from) return whole_axis(extent);
    Reach sum{map.start[to], map.start[to]};
    for (std::size_t from = 0; from < map.steps.size(); ++from) {
        const Index step = map.steps[from][to];
        if (step == 0) continue;
        Reach part = reader.reach[from];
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

Reach united(const Reach& a, const Reach& b, Index extent) {
    if (a.step != b.step || (a.step != 0 && a.axis != b.axis)) return whole_axis(extent);
    return {std::min(a.first, b.first), std::max(a.last, b.last), a.axis, a.step};
}

void add_candidates(const Graph& graph, const Member& reader, std::vector<Member>& candidates) {
    const Node& node = graph[reader.node];
    for (std::size_t k = 0; k < node.producers.size(); ++k) {
        const Index producer = node.producers[k];
        if (producer == no_node) continue;
        const Stage& stage = *graph[producer].stage;
        auto candidate = std::ranges::lower_bound(candidates, producer, {}, &Member::node);
        if (candidate == candidates.end() || candidate->node != producer) {
            if (candidates.size() == most_candidates) continue;
            candidate = candidates.insert(candidate, {producer, {}, stage.rank});
            candidate->reach.resize(static_cast<std::size_t>(stage.extents.size()));
        }
        const Coordinates map = coordinates_of(*node.stage, k);
        Index axis = 0;
        for (Reach& reach : candidate->reach) {
            const Index extent = stage.extents[axis];
            const Reach needed = axis >= stage.rank || has(stage.whole, axis)
                                     ? whole_axis(extent)
                                     : reach_through(reader, *node.stage, k, map, axis);
            reach = candidate->readers == 0 ? needed : united(reach, needed, extent);
            ++axis;
        }
        candidate->flat_from = std::min(candidate->flat_from, map.flat_from);
        ++candidate->readers;
    }
}

/// The axes of the loop along which different tiles need different elements.
AxisSet parted_along(const Member& member) {
    AxisSet axes = 0;
    for (const Reach& reach : member.reach) {
        if (reach.last - reach.first < std::abs(reach.step)) axes |= bit(reach.axis);
    }
    return axes;
}

}  // namespace

Coordinates coordinates_of(const Stage& reader, std::size_t k) {
    const Input& input = reader.inputs[k];
    const Stage& producer = *input.source.stage();
    const PerAxis& extents = read_extents(reader, k);
    Coordinates map{{}, std::vector<PerAxis>(static_cast<std::size_t>(extents.size())), producer.rank};
    for (;; --map.flat_from) {
        map.start = unravelled(input.source.offset, producer, map.flat_from);
        Index from = 0;
        for (PerAxis& step : map.steps) {
            const bool moves = extents[from] > 1 && input.strides[from] != 0;
            step = moves ? unravelled(input.source.offset + input.strides[from], producer, map.flat_from)
                         : map.start;
            for (Index to = 0; to < producer.rank; ++to) step[to] -= map.start[to];
            ++from;
        }
        if (map.flat_from == 0 || stays_inside(map, producer, extents)) return map;
    }
}

PerAxis Member::box(const Stage& stage, const PerAxis& tile) const {
    PerAxis extents;
    for (const Reach& part : reach) {
        const Index moved = part.step == 0 ? 0 : std::abs(part.step) * (tile[part.axis] - 1);
        extents.push_back(std::min(part.last - part.first + 1 + moved, stage.extents[extents.size()]));
    }
    return extents;
}

AxisSet Member::moved_by(const Input& input) const {
    AxisSet axes = 0;
    const Index* stride = input.strides.begin();
    for (const Reach& part : reach) {
        if (*stride++ != 0 && part.step != 0) axes |= bit(part.axis);
    }
    return axes;
}

Index Group::find(Index node) const {
    const auto found = std::ranges::find(members, node, &Member::node);
    return found == members.end() ? no_node : found - members.begin();
}

Group fuse(const Graph& graph, Index root, AxisSet tiled, Restraint restraint) {
    const Stage& last = *graph[root].stage;
    Group group;
    Member& first = group.members.emplace_back(Member{root, {}, last.rank});
    first.reach.reserve(static_cast<std::size_t>(last.extents.size()));
    for (Index axis = 0; axis < last.extents.size(); ++axis) {
        first.reach.push_back(has(tiled, axis) ? Reach{0, 0, axis, 1} : whole_axis(last.extents[axis]));
    }
    std::vector<Member> candidates;  // the latest is last, and all its readers have been seen
    add_candidates(graph, first, candidates);
    for (bool has_product = last.kind == Stage::Kind::product; !candidates.empty();) {
        Member next = std::move(candidates.back());
        candidates.pop_back();
        const Node& node = graph[next.node];
        const bool product = node.stage->kind == Stage::Kind::product;
        const bool negligible =
            node.stage->repeatable && 8 * volume(node.stage->result_extents()) <= volume(last.extents);
        const bool restrained = restraint == Restraint::alone ||
                                (product && restraint == Restraint::no_product) ||
                                (product && has_product && restraint == Restraint::one_product);
        const auto leave_out = [&](Reason reason) { group.left_out.emplace_back(next.node, reason); };
        if (node.precedes_writing) {
            leave_out(Reason::overlap);
        } else if (next.readers < node.readers) {
            leave_out(Reason::shared);
        } else if ((tiled & ~parted_along(next)) != 0 && !negligible) {
            leave_out(Reason::recomputed);
        } else if (restrained || group.members.size() == most_members) {
            leave_out(restrained ? Reason::slower : Reason::too_many);
        } else {
            has_product = has_product || product;
            add_candidates(graph, group.members.emplace_back(std::move(next)), candidates);
        }
    }
    return group;
}

}  // namespace weft::detail
