// Assignments that are planned once and run many times.
#pragma once

#include <vector>
#include <weft/eval/explain.hpp>
#include <weft/ops/compound.hpp>

namespace weft {

/// The operator of a compound assignment in a `Schedule`: `+=`, `-=`, `*=` or `/=`.
struct Update {
    template <char Symbol>
    struct By {};

    static constexpr By<'+'> add{};
    static constexpr By<'-'> subtract{};
    static constexpr By<'*'> multiply{};
    static constexpr By<'/'> divide{};
};

/// A list of statements. They follow storage and not names, keep the C++ scalars that they were
/// given, and read their tensors anew in each run. One thread may use it at a time.
class Schedule {
public:
    /// Names one statement of one schedule.
    class Statement {
    public:
        auto operator<=>(const Statement&) const = default;

    private:
        friend Schedule;
        std::uint64_t id_ = 0;
    };

    Schedule() noexcept;
    Schedule(Schedule&& other) noexcept;
    Schedule& operator=(Schedule&& other) noexcept;
    ~Schedule();

    /// Appends `view(destination) = x`. Throws as that would for shapes and for a bad destination.
    template <class D, class X>
        requires detail::Updatable<D, X>
    Statement add(D&& destination, const X& x) {
        return add_erased(target(destination), value_for<D>(x));
    }
    /// Appends `destination += x`, or another compound assignment.
    template <class D, char Symbol, class X>
        requires detail::Updatable<D, X>
    Statement add(D&& destination, Update::By<Symbol> update, const X& x) {
        return add(destination, combined(view(destination), update, x));
    }

    /// The earlier statements that `statement` waits for, in order. Throws `ValueError` if it is not here.
    std::vector<Statement> conflicts(Statement statement) const;
    /// Those that a statement would wait for if it were added now.
    template <class D, class X>
        requires detail::Updatable<D, X>
    std::vector<Statement> conflicts(D&& destination, const X& x) const {
        return conflicts_erased(target(destination), value_for<D>(x));
    }
    template <class D, char Symbol, class X>
        requires detail::Updatable<D, X>
    std::vector<Statement> conflicts(D&& destination, Update::By<Symbol> update, const X& x) const {
        return conflicts(destination, combined(view(destination), update, x));
    }

    /// Throws `ValueError` if `statement` is not here.
    void remove(Statement statement);

    /// Gives what running the statements in order would give. If some throw, the caller gets the
    /// exception of the first, and none that waits for one of them has run.
    void run();

    std::size_t size() const;

    /// Prints the statements in order, with what each waits for and why.
    friend std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

private:
    struct Contents;

    template <class D>
    static detail::Operand target(D& destination) {
        return detail::stored_operand(view(destination));
    }
    template <class D, class X>
    static detail::Operand value_for(const X& x) {
        detail::check_broadcasts_to<detail::ShapeOf<X>, detail::ShapeOf<D>>();
        return detail::value_operand<detail::ValueOf<D>>("assignment", x);
    }
    template <char Symbol>
    static auto combined(const auto& a, Update::By<Symbol>, const auto& b) {
        if constexpr (Symbol == '+') return a + b;
        if constexpr (Symbol == '-') return a - b;
        if constexpr (Symbol == '*') return a * b;
        if constexpr (Symbol == '/') return a / b;
    }

    Statement add_erased(const detail::Operand& destination, const detail::Operand& value);
    std::vector<Statement> conflicts_erased(const detail::Operand& destination,
                                            const detail::Operand& value) const;

    std::unique_ptr<Contents> contents_;  // null while there is no statement
};

}  // namespace weft
