// The folds that keep more than one number. A fold has a `State`, its `identity`, and a way to `merge` two.
#pragma once

#include "elements.cuh"

/// The first position of the extreme value, or of a NaN.
template <class T, bool Greatest>
struct ArgExtreme {
    struct State {
        T value;
        Offset position;
    };

    static INLINE State identity() { return {Greatest ? lowest<T>() : highest<T>(), highest<Offset>()}; }
    static INLINE State of(T value, Index position) { return {value, Offset(position)}; }
    static INLINE bool beats(T a, T b) { return !(Greatest ? a <= b : a >= b) & (b == b); }
    static INLINE State merge(State a, State b) {
        const bool second = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
        return {second ? b.value : a.value, second ? b.position : a.position};
    }
};

/// The sum of the squared deviations, by Chan's method. The mean counts from one of the values, so that it
/// keeps its digits where those lie close together.
template <class T>
struct Deviations {
    struct State {
        T origin, mean, squares, count;
    };

    static INLINE State identity() { return {}; }
    static INLINE State of(T value) { return {value, 0, value - value, 1}; }
    static INLINE State merge(State a, State b) {
        if (a.count == 0) return b;
        if (b.count == 0) return a;
        const T count = a.count + b.count;
        const T gap = (b.origin - a.origin) + (b.mean - a.mean);
        const T step = gap * (b.count / count);
        return {a.origin, a.mean + step, a.squares + b.squares + gap * step * a.count, count};
    }
};
