// Work that must be done in order: each thread goes along the inner axes by itself.
#pragma once

template <class Visit>
INLINE void along_line(const Arguments& a, const Visit& visit) {
    const Word thread = Word(blockIdx.x) * threads + threadIdx.x;
    const Word part = thread / a.outer_steps;
    if (part >= a.parts) return;
    const Cursor start = locate<inner_axes, axes>(a, Count(thread % a.outer_steps));
    for (Count step = 0; step < Count(a.inner_steps); ++step)
        visit(locate<0, inner_axes>(a, step, start), step, part);
}

template <class First, class Next>
INLINE void scan(const Arguments& a, const First& first, const Next& next) {
    decltype(first(Cursor{})) carried{};
    along_line(a, [&](const Cursor& at, Count step, Word) {
        carried = next(at, step == 0 ? first(at) : carried);
        *Result::address(a, at) = Result::Element(carried);
    });
}

/// Each element of the result belongs to one thread, so its sum has a fixed order. `a.parts` is a power of
/// two.
template <class Entry, class Next>
INLINE void scatter(const Arguments& a, Index pitch, const Entry& entry_at, const Next& next) {
    along_line(a, [&](const Cursor& at, Count, Word part) {
        const Index entry = entry_at(at);
        if (entry < 0 || (entry & (a.parts - 1)) != part) return;
        auto& element = Result::address(a, at)[entry * pitch];
        element = next(at, element);
    });
}
