// Makes a formula ready for the interpreter.
//
// Each function has a loop in the library, which works from buffers to a buffer in the L1 cache. That alone
// takes twice as long as a compiled loop, for the stores and loads between cheap functions. So those form
// chains, which hand a strip of values on in registers: `(a * b + c) * a` is load a, * b, + c, * a, store.
#include <bit>

#include "cpu/interpreter.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// Enough to hide the call of a loop, and few enough that the loads of different operands overlap.
constexpr Index elements_in_piece = 256;
static_assert(std::has_single_bit(std::size_t{elements_in_piece}) &&
              elements_in_piece >= ChainLinks::longest_strip);
/// A piece of narrow elements has more, so that its widest values fill this.
constexpr Index least_piece_bytes = 1024;
/// Bounds the stack, in a build whose links call each other and do not jump.
constexpr Index longest_chain = 24;
constexpr Index widest_element = 16;
/// A load, the function with two locations, and a store.
constexpr Index most_links_per_function = 4;

bool is_function(const Instruction& instruction) { return instruction.op >= Opcode::call; }

Index piece_size_of(std::span<const Instruction> code) {
    Index widest = 1;
    for (const Instruction& instruction : code) widest = std::max(widest, size_of(instruction.type));
    return std::max(elements_in_piece, least_piece_bytes / widest);
}

class RoutineMaker {
public:
    RoutineMaker(std::span<const Instruction> code, const Word* constants, std::byte* workspace)
        : code_(code),
          count_(std::ssize(code)),
          piece_size_(piece_size_of(code)),
          constants_(constants),
          memory_(workspace),
          routine_(*new(memory_.take<Routine>(1)) Routine{}),
          locations_(memory_.take<Location>(count_ + 1)),
          uses_(memory_.take<Uses>(count_)) {}

    Routine& make() {
        routine_.result =
            new (locations_ + count_) Location{nullptr, 0, 0, size_of(code_.back().type), false};
        routine_.rows = memory_.take<Rows>(count_);
        count_uses();
        place_leaves();
        const Index linked = choose_links();
        make_passes();
        if (linked > 0) make_chains(linked);
        // With no buffer to fit, there is no reason to cut a block.
        routine_.piece_size =
            routine_.passes.size() > 1 ? piece_size_ : std::numeric_limits<std::int32_t>::max();
        routine_.bytes = memory_.used();
        return routine_;
    }

private:
    struct Uses {
        Index count;
        Index left;  // while the passes are being made
        bool is_link;
    };

    const Instruction& at(Index value) const { return code_[static_cast<std::size_t>(value)]; }
    Location* location_of_result(Index value) const {
        return value + 1 == count_ ? routine_.result : locations_ + value;
    }

    template <class Visit>
    void for_each_operand(const Instruction& function, const Visit& visit) const {
        if (function.op == Opcode::call) return for_each_argument(code_, function, visit);
        for (const Value argument : function.arguments()) visit(argument);
    }

    void count_uses() {
        std::fill_n(uses_, count_, Uses{});
        for (const Instruction& instruction : code_) {
            if (!is_function(instruction)) continue;
            for_each_operand(instruction, [&](Value argument) {
                uses_[argument].left = ++uses_[argument].count;
                ++argument_count_;
            });
        }
    }

    void place_leaves() {
        auto* const loads = memory_.take<Routine::Load>(count_);
        std::size_t count = 0;
        for (Index value = 0; value < count_; ++value) {
            const Instruction& instruction = at(value);
            Location& location = locations_[value] = {nullptr, 0, 0, size_of(instruction.type), false};
            if (instruction.op == Opcode::constant) {
                location.data = pointer_to(address_of(constants_) +
                                           static_cast<Index>(instruction.index() * sizeof(Word)));
                location.constant = true;
                location.column_mask = 0;
            } else if (instruction.is_leaf()) {
                loads[count++] = {&location, instruction.index()};
            }
        }
        routine_.loads = {loads, count};
    }

    /// Free buffers form one list for each size of element, linked through their first bytes.
    std::byte*& first_free(Index value) {
        return free_[std::countr_zero(static_cast<unsigned>(size_in_buffer(value)))];
    }

    Index size_in_buffer(Index value) const { return size_of(is_link(value) ? held_type_ : at(value).type); }

    void take_buffer(Index value) {
        Location& location = locations_[value];
        std::byte*& first = first_free(value);
        location.data = first ? std::exchange(first, read<std::byte*>(first))
                              : memory_.take(piece_size_ * size_in_buffer(value));
        location.column_mask = piece_size_ - 1;
    }

    void release(Value value) {
        if (--uses_[value].left > 0 || at(value).is_leaf()) return;
        std::byte*& first = first_free(value);
        std::memcpy(locations_[value].data, &first, sizeof first);
        first = locations_[value].data;
    }

    void make_passes() {
        Pass* const passes = memory_.take<Pass>(count_);
        const Location** arguments = memory_.take<const Location*>(argument_count_ + 1);
        Pass* next = passes;
        for (Index value = 0; value < count_; ++value) {
            const Instruction& instruction = at(value);
            if (!is_function(instruction)) continue;
            Pass& pass = *next++ = {nullptr, nullptr, nullptr, arguments, 0, location_of_result(value)};
            if (instruction.op == Opcode::call) {
                pass.callable = locations_ + instruction.fields[0];
            } else {
                pass.loop = function_loop(instruction.op, at(instruction.arguments().back()).type);
            }
            if (value + 1 < count_) take_buffer(value);
            for_each_operand(instruction, [&](Value argument) {
                arguments[pass.argument_count++] = locations_ + argument;
                release(argument);
            });
            arguments += pass.argument_count;
        }
        if (code_.back().is_leaf()) {
            *arguments = locations_ + count_ - 1;
            *next++ = {
                kernels().copy_loop(routine_.result->size), nullptr, nullptr, arguments, 1, routine_.result};
        }
        routine_.passes = {passes, next};
    }

    bool is_link(Index value) const { return value < count_ && uses_[value].is_link; }

    Index next_function(Index value) const {
        while (++value < count_ && !is_function(at(value))) {
        }
        return value;
    }

    const ChainLinks::Applications& applications_of(const Instruction& function) const {
        return routine_.links->applications[static_cast<std::size_t>(function.op)];
    }

    /// Only links know truths as masks, so a truth's function and all its readers are links, or none is.
    /// False if that already holds.
    bool unlink_across_truths() {
        bool changed = false;
        for (Index value = next_function(-1); value < count_; value = next_function(value)) {
            for_each_operand(at(value), [&](Value argument) {
                if (at(argument).type != ElementType::boolean || is_link(argument) == is_link(value)) return;
                uses_[argument].is_link = uses_[value].is_link = false;
                changed = true;
            });
        }
        return changed;
    }

    /// Chains hold the type of the last floating value. They pay if they take in most of the functions.
    /// Returns how many they do.
    Index choose_links() {
        const auto last = std::find_if(code_.rbegin(), code_.rend(), [](const Instruction& instruction) {
            return instruction.type == ElementType::float32 || instruction.type == ElementType::float64;
        });
        if (last == code_.rend()) return 0;
        held_type_ = last->type;
        routine_.links = &kernels().chain_links(held_type_);
        Index functions = 0;
        for (Index value = next_function(-1); value < count_; value = next_function(value), ++functions) {
            const auto& [type, by_held] = applications_of(at(value));
            uses_[value].is_link = by_held[0] && at(at(value).arguments().back()).type == type;
        }
        if (code_.back().type != held_type_) uses_[count_ - 1].is_link = false;
        while (unlink_across_truths()) {
        }
        const Index linked = std::ranges::count(uses_, uses_ + count_, true, &Uses::is_link);
        return 2 * linked < functions ? 0 : linked;
    }

    void make_chains(Index linked) {
        Pass* const passes = memory_.take<Pass>(std::ssize(routine_.passes));
        next_link_ = memory_.take<Link>(most_links_per_function * linked);
        Pass* next = passes;
        const Pass* plain = routine_.passes.data();
        for (Index value = next_function(-1); value < count_;) {
            if (is_link(value)) {
                *next++ = {nullptr, next_link_, nullptr, nullptr, 0, nullptr};
                value = make_chain(value, plain);
            } else {
                *next++ = *plain++;
                value = next_function(value);
            }
        }
        routine_.chained_passes = {passes, next};
    }

    /// Links the functions from `value` on, skips their `plain` passes, and returns the first that is left.
    Index make_chain(Index value, const Pass*& plain) {
        const ChainLinks& links = *routine_.links;
        const Link* const first = next_link_;
        const auto link = [&](Link::Function function, const Location* location) {
            *next_link_++ = {function, location};
        };
        for (Index held = -1;; ++plain) {
            const std::span<const Value> arguments = at(value).arguments();
            if (std::ranges::count(arguments, held) == 0)
                link(links.load, locations_ + (held = arguments[0]));
            const auto place =
                static_cast<std::size_t>(std::ranges::find(arguments, held) - arguments.begin());
            const Link::Function function = applications_of(at(value)).by_held[place];
            if (arguments.size() == 1) link(function, nullptr);
            for (std::size_t k = 0; k < arguments.size(); ++k) {
                if (k != place) link(function, locations_ + arguments[k]);
            }

            held = std::exchange(value, next_function(value));
            if (!is_link(value) || next_link_ - first >= longest_chain) {
                if (value == count_) routine_.result_link = next_link_;
                link(links.finish, location_of_result(held));
                ++plain;
                return value;
            }
            const bool only_next_reads =
                uses_[held].count == 1 && std::ranges::count(at(value).arguments(), held) == 1;
            if (!only_next_reads) link(links.store, locations_ + held);
        }
    }

    std::span<const Instruction> code_;
    Index count_;
    Index piece_size_;
    const Word* constants_;
    Bump memory_;
    Routine& routine_;
    Location* locations_;  // of each instruction's value, and then of the result
    Uses* uses_;
    ElementType held_type_{};  // by the chains
    Index argument_count_ = 0;
    std::byte* free_[std::bit_width(unsigned{widest_element})]{};
    Link* next_link_ = nullptr;
};

}  // namespace

const Routine& routine_in(const Work& work, std::span<const Instruction> code) {
    if (work.same_extents) return *std::launder(reinterpret_cast<const Routine*>(work.workspace));
    Routine& routine = RoutineMaker(code, work.constants, work.workspace).make();
    routine.fetches = work.fetches;
    return routine;
}

Index most_routine_bytes(std::span<const Instruction> code) {
    constexpr Index lists = 10;
    constexpr Index each = sizeof(Location) + 3 * sizeof(Index) + sizeof(Rows) + sizeof(Routine::Load) +
                           2 * sizeof(Pass) + most_links_per_function * sizeof(Link);
    const Index count = std::ssize(code);
    Index bytes = Index{sizeof(Routine)} + lists * cache_line + (count + 1) * each;
    for (const Instruction& instruction : code) {
        if (!is_function(instruction)) continue;
        const Index arguments = instruction.op == Opcode::call ? count : std::ssize(instruction.fields);
        const Index size =
            size_of(instruction.type == ElementType::boolean ? ElementType::float64 : instruction.type);
        bytes += std::max(elements_in_piece * size, least_piece_bytes) + arguments * Index{sizeof(Location*)};
    }
    return bytes;
}

Index routine_bytes(std::span<const Instruction> code) {
    const auto trial =
        std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(most_routine_bytes(code)));
    return RoutineMaker(code, nullptr, trial.get()).make().bytes;
}

}  // namespace weft::detail
