// A program: the distinct stages of some assignments, with no addresses and no scalars.
//
// An input's `source.number` is the node that it reads or, if it is no stage, the slot that holds its first
// element's address. So one program, and one plan, serve for any `Arguments`.
#pragma once

#include <map>

#include "program/stage.hpp"

namespace weft::detail {

struct Arguments {
    std::span<const Index> slots;  // addresses; of positions, the first position
    std::span<const Word> constants;
};

inline constexpr Index no_node = -1;

/// The `base` of an array on the GPU is what its slot's address leaves over this many bytes.
inline constexpr Index widest_alignment = 16;

/// The node that `input` reads, or `no_node`.
inline Index producer_of(const Input& input) {
    return input.source.kind == Source::Kind::stage ? input.source.number : no_node;
}

struct Node {
    Stage stage;
    std::size_t first_word = 0;        // from which its formula counts the constants of the `Arguments`
    std::optional<Input> destination;  // over the axes of its result
    Index readers = 0;                 // the inputs of other nodes that it is the producer of
    std::vector<Index> overwriters{};  // the later nodes whose destinations overlap what it reads
    bool destination_is_read = false;
    bool finishes_first = false;  // all of it must be computed before its reader writes anything
};

/// All that a program knows of a scalar.
struct KnownConstant {
    std::size_t first_equal;  // the word at which it, or an equal one of its type, begins
    ElementType type{};
    int small_exponent = 0;  // 2 or 3, if it is that and raises a floating number
};

/// Each node comes after its producers, and before its overwriters.
struct Program {
    std::vector<Node> nodes;
    /// For each slot, those of the destinations that overlap something which is read from it.
    std::vector<std::vector<Index>> overlaps;
    /// For a large view that lies just past another, as in a stencil, the slot of that one.
    std::map<Index, Index> neighbours;

    std::vector<KnownConstant> constants;  // by the word at which each begins

    std::vector<const char*> rewrites;  // what has been done to it, for `explain`

    const Node& operator[](Index node) const { return nodes[static_cast<std::size_t>(node)]; }
    Node& operator[](Index node) { return nodes[static_cast<std::size_t>(node)]; }
    Index size() const { return std::ssize(nodes); }

    /// The slots of the destinations that overlap `input`.
    std::span<const Index> overlapped_by(const Input& input) const {
        if (input.source.kind != Source::Kind::memory) return {};
        return overlaps[static_cast<std::size_t>(input.source.number)];
    }

    const KnownConstant& known(const Node& node, const Instruction& leaf) const {
        return constants[node.first_word + leaf.index()];
    }

    /// The constant `leaf` of `node`, for a formula that counts from word 0.
    Instruction constant_of(const Node& node, const Instruction& leaf) const {
        return Instruction::leaf(leaf.op, leaf.type, known(node, leaf).first_equal);
    }

    /// Puts the nodes in `order`, drops those that no destination needs, and counts the readers.
    void arrange(const std::vector<Index>& order);
    void drop_unused();

    /// Adds a node that must be `arrange`d, and returns its number.
    Index append(Node node);

    void note_rewrite(const char* what);
};

/// The input that reads all of the result of `node`, over its own axes.
Input whole_result(const Program& program, Index node);

}  // namespace weft::detail
