// Divides indices, and checks those that come from the user.
#pragma once

#include "elements.cuh"

/// `n`, whose top bit is clear, over the divisor that the host made `multiplier` and `shift` for.
INLINE unsigned quotient(unsigned n, Word multiplier, Word shift) {
    return __umulhi(2 * n, unsigned(multiplier)) >> unsigned(shift);
}
INLINE Word quotient(Word n, Word multiplier, Word shift) {
    return __umul64hi(2 * n, multiplier) >> unsigned(shift);
}

/// Notes a bad `value` in the `Fault` at `address`. The greatest wins, whatever the order of the threads.
INLINE void report(Word address, Word value) {
    auto* const fault = reinterpret_cast<Word*>(address);
    atomicMax(fault, Word{1});
    atomicMax(fault + 1, value);
}

/// `index` counted from the front, or -1 if it is out of range. That is reported unless `fault` is 0.
INLINE Index checked_index(Index index, Word wrap, Word extent, Word fault) {
    const Word entry = Word(index) + (index < 0 ? wrap : 0);
    if (entry < extent) return entry;
    if (fault != 0) report(fault, index);
    return -1;
}

template <class T>
INLINE T checked_exponent(T exponent, Word fault) {
    if (exponent < 0) report(fault, exponent);
    return exponent;
}

/// `rule` is the words of an `IndexRule`.
INLINE Index by_rule(Index index, const Word* rule, Word fault) {
    enum { count, wrap, ignores, ignored, weight, term_count, terms };
    if (rule[ignores] != 0 && Word(index) == rule[ignored]) return -1;
    const Index position = checked_index(index, rule[wrap], rule[count], fault);
    if (position < 0) return 0;
    Word result = position * rule[weight];
    for (unsigned k = 0; k < rule[term_count]; ++k) {
        const Word multiplier = rule[terms + 3 * k], shift = rule[terms + 3 * k + 1];
        const Word high = __umul64hi(position, multiplier), low = position * multiplier;
        result += (shift >= 64 ? high >> (shift - 64) : high << (64 - shift) | low >> shift) *
                  rule[terms + 3 * k + 2];
    }
    return result;
}
