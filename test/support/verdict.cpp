// The comparisons, and the arenas in which they vary the number of threads.
#include "support/verdict.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <climits>
#include <cmath>
#include <cstring>
#include <map>
#include <sstream>
#include <system_error>

#include "run/fusion_off.hpp"

namespace support {
namespace {

std::string text_of(const oracle::Indices& extents) {
    std::string text;
    for (const oracle::Index extent : extents) text += (text.empty() ? "" : ", ") + std::to_string(extent);
    return "(" + text + ")";
}

bool is_within(double actual, double expected, Tolerance tolerance) {
    if (!std::isfinite(expected)) return std::isnan(expected) ? std::isnan(actual) : actual == expected;
    return std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

bool has_same_bits(const oracle::Line& a, const oracle::Line& b) {
    return a.size() == b.size() &&
           (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof a[0]) == 0);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Verdict& verdict) { return out << verdict.reason; }

Verdict compare(const oracle::Plain& actual, const oracle::Plain& expected, Tolerance tolerance) {
    if (actual.extents != expected.extents) {
        return {false, "the shape is " + text_of(actual.extents) + ", not " + text_of(expected.extents)};
    }
    for (std::size_t k = 0; k < actual.values.size(); ++k) {
        if (is_within(actual.values[k], expected.values.at(k), tolerance)) continue;
        std::ostringstream reason;
        reason.precision(17);
        reason << "element " << k << " of " << text_of(actual.extents) << " is " << actual.values[k]
               << ", not " << expected.values[k];
        return {false, reason.str()};
    }
    return {};
}

void on_threads(int count, const std::function<void()>& work) {
    // Kept, since starting the workers anew would take longer than most checks.
    static const tbb::global_control allow_many(tbb::global_control::max_allowed_parallelism, 8);
    static std::map<int, tbb::task_arena> arenas;
    arenas.try_emplace(count, count).first->second.execute(work);
}

void on_stack_of(std::size_t bytes, const std::function<void()>& work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::max(bytes, static_cast<std::size_t>(PTHREAD_STACK_MIN)));
    const auto call = [](void* function) -> void* {
        (*static_cast<std::function<void()>*>(function))();
        return nullptr;
    };
    std::function<void()> own = work;
    pthread_t thread{};
    const int failure = pthread_create(&thread, &attributes, call, &own);
    pthread_attr_destroy(&attributes);
    if (failure != 0) throw std::system_error(failure, std::generic_category(), "pthread_create");
    pthread_join(thread, nullptr);
}

Verdict compare_every_way(const std::function<oracle::Plain()>& compute, const oracle::Plain& expected,
                          Tolerance tolerance) {
    oracle::Plain first;
    on_threads(1, [&] { first = compute(); });
    Verdict verdict = compare(first, expected, tolerance);
    if (!verdict) return verdict;
    for (const int count : {2, 7}) {
        oracle::Plain again;
        on_threads(count, [&] { again = compute(); });
        if (!has_same_bits(again.values, first.values)) {
            return {false, "the bits change on " + std::to_string(count) +
                               " threads: " + compare(again, first, {}).reason};
        }
    }
    const weft::detail::FusionOff unfused;
    verdict = compare(compute(), expected, tolerance);
    return {verdict.passed, "without fusion: " + verdict.reason};
}

}  // namespace support
