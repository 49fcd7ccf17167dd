// Several results from one plan, which shares their work and their passes over memory.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/values/parameters.hpp>

namespace weft {

/// What `into` returns. Each of `D` is a writable view, or a `std::vector` of them.
template <class... D>
struct [[nodiscard]] Destinations {
    std::tuple<D...> each;
};

namespace detail {

template <class X>
inline constexpr bool is_list = false;
template <class X>
inline constexpr bool is_list<std::vector<X>> = true;

template <Writable D>
    requires(std::is_lvalue_reference_v<D> || !AnyTensor<D>)
auto destination_of(D&& destination) {
    return view(destination);
}

template <class List>
    requires is_list<std::remove_const_t<List>> && Writable<decltype(std::declval<List&>()[0])>
auto destination_of(List& list) {
    std::vector<decltype(view(list[0]))> views;
    for (auto& entry : list) views.push_back(view(entry));
    return views;
}

template <class T>
auto destination_of(const Parameters<T>& parameters) {
    std::vector<ArrayView<T, 1>> views;
    for (Index k = 0; k < parameters.size(); ++k) views.push_back(parameters[k]);
    return views;
}

template <class D>
concept Destination = requires { detail::destination_of(std::declval<D>()); };

template <class D, class X>
inline constexpr bool takes_value = Assignable<X, ValueOf<D>, rank_of<D>>;
template <class D, class X>
inline constexpr bool takes_value<std::vector<D>, X> = false;
template <class D, class X>
inline constexpr bool takes_value<std::vector<D>, std::vector<X>> = takes_value<D, X>;

template <class To, class... X>
inline constexpr bool takes_values = false;
template <class... D, class... X>
    requires(sizeof...(D) == sizeof...(X))
inline constexpr bool takes_values<Destinations<D...>, X...> = (takes_value<D, X> && ...);

/// One value for each of the destinations, that can be assigned to it.
template <class To, class... X>
concept TakesValues = takes_values<To, X...>;

inline namespace WEFT_BUILD {

template <class D, class X>
void append_assignments(std::vector<Assignment>& all, const D& destination, const X& x) {
    if constexpr (is_list<D>) {
        if (destination.size() != x.size()) {
            fail<ShapeError>("into: the lists of destinations and of values have the lengths ",
                             destination.size(), " and ", x.size());
        }
        for (std::size_t k = 0; k < x.size(); ++k) all.push_back(assignment_of(destination[k], x[k]));
    } else {
        all.push_back(assignment_of(destination, x));
    }
}

/// A range of one `Assignment` for each destination.
template <class... D, class... X>
auto assignments_of(const Destinations<D...>& destinations, const X&... xs) {
    return std::apply(
        [&](const D&... each) {
            if constexpr ((is_list<D> || ...)) {
                std::vector<Assignment> all;
                (append_assignments(all, each, xs), ...);
                return all;
            } else {
                return std::array<Assignment, sizeof...(D)>{assignment_of(each, xs)...};
            }
        },
        destinations.each);
}

/// What `eval(e)` returns, with its elements not yet written.
template <class E>
auto blank_result(const E& e) {
    if constexpr (Inline<E>) {
        return InlineTensorOf<ValueOf<E>, ShapeOf<E>>();
    } else {
        return TensorOf<ValueOf<E>, ShapeOf<E>>(Uninitialised{}, e.shape(), place_of(e));
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail

/// The destinations of `assign` or of `Schedule::add`. Each is a tensor or a writable view, which takes one
/// value; or a `std::vector` of those or a `Parameters`, which takes a `std::vector` of values.
template <detail::Destination... D>
    requires(sizeof...(D) > 0)
auto into(D&&... destinations) {
    return Destinations<decltype(detail::destination_of(std::forward<D>(destinations)))...>{
        {detail::destination_of(std::forward<D>(destinations))...}};
}

inline namespace WEFT_BUILD {

/// `view(destination) = x` for each pair, from one plan. Every right side sees the old values. Throws,
/// before anything is written, `ShapeError` for a value that does not fit and `ValueError` for destinations
/// that overlap.
template <class... D, class... X>
    requires detail::TakesValues<Destinations<D...>, X...>
void assign(const Destinations<D...>& destinations, const X&... xs) {
    detail::evaluate(detail::assignments_of(destinations, xs...));
}

/// The plan of that `assign`.
template <class... D, class... X>
    requires detail::TakesValues<Destinations<D...>, X...>
Explanation explain(const Destinations<D...>& destinations, const X&... xs) {
    return detail::explain_assignments(detail::assignments_of(destinations, xs...));
}

/// A `std::tuple` of new tensors with the values of `es`, from one plan.
template <Expression... E>
    requires(sizeof...(E) > 1)
[[nodiscard]] auto eval(const E&... es) {
    std::tuple<decltype(detail::blank_result(es))...> results(detail::blank_result(es)...);
    std::apply([&](auto&... each) { weft::assign(weft::into(each...), es...); }, results);
    return results;
}

}  // namespace WEFT_BUILD
}  // namespace weft
