// Assignments that are planned once and run many times.
#pragma once

#include <vector>
#include <weft/engine/schedule.hpp>
#include <weft/ops/compound.hpp>
#include <weft/values/several.hpp>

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

    /// Appends `view(destination) = x`. Throws as that would for shapes and for a bad destination.
    template <class D, class X, class Build = detail::ThisBuild>
        requires detail::Updatable<D, X>
    Statement add(D&& destination, const X& x) {
        return named(list_.add(std::array{detail::assignment_of(view(destination), x)}));
    }
    /// Appends `destination += x`, or another compound assignment.
    template <class D, char Symbol, class X, class Build = detail::ThisBuild>
        requires detail::Updatable<D, X>
    Statement add(D&& destination, Update::By<Symbol>, const X& x) {
        return add(destination, detail::combined_by<Symbol>(view(destination), x));
    }
    /// Appends `assign(destinations, xs...)`, as one statement.
    template <class... D, class... X, class Build = detail::ThisBuild>
        requires detail::TakesValues<Destinations<D...>, X...>
    Statement add(const Destinations<D...>& destinations, const X&... xs) {
        return named(list_.add(detail::assignments_of(destinations, xs...)));
    }

    /// The earlier statements that `statement` waits for, in order. Throws `ValueError` if it is not here.
    std::vector<Statement> conflicts(Statement statement) const {
        return named(list_.conflicts(statement.id_));
    }
    /// Those that a statement would wait for if it were added now.
    template <class D, class X, class Build = detail::ThisBuild>
        requires detail::Updatable<D, X>
    std::vector<Statement> conflicts(D&& destination, const X& x) const {
        return named(list_.conflicts(std::array{detail::assignment_of(view(destination), x)}));
    }
    template <class D, char Symbol, class X, class Build = detail::ThisBuild>
        requires detail::Updatable<D, X>
    std::vector<Statement> conflicts(D&& destination, Update::By<Symbol>, const X& x) const {
        return conflicts(destination, detail::combined_by<Symbol>(view(destination), x));
    }
    template <class... D, class... X, class Build = detail::ThisBuild>
        requires detail::TakesValues<Destinations<D...>, X...>
    std::vector<Statement> conflicts(const Destinations<D...>& destinations, const X&... xs) const {
        return named(list_.conflicts(detail::assignments_of(destinations, xs...)));
    }

    /// Throws `ValueError` if `statement` is not here.
    void remove(Statement statement) { list_.remove(statement.id_); }

    /// Gives what running the statements in order would give. If some throw, the caller gets the
    /// exception of the first, and none that waits for one of them has run.
    void run() { list_.run(); }

    std::size_t size() const { return list_.size(); }

    /// Prints the statements in order, with what each waits for and why.
    friend std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
        return schedule.list_.print(out);
    }

private:
    static Statement named(std::uint64_t id) {
        Statement statement;
        statement.id_ = id;
        return statement;
    }
    static std::vector<Statement> named(const std::vector<std::uint64_t>& ids) {
        std::vector<Statement> statements;
        for (const std::uint64_t id : ids) statements.push_back(named(id));
        return statements;
    }

    detail::StatementList list_;
};

}  // namespace weft
