// Sharded arrays against plain loops over the whole array. check.py runs this, in a folder of NumPy's files.
//
// Nothing here uses REQUIRE: a process that left a test early would keep the others waiting.
#include <weft/mpi.hpp>

// The rest comes after, to show that the header needs nothing before it.
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "io/expect.hpp"
#include "mpi/datatype.hpp"

using namespace weft;
namespace fs = std::filesystem;

namespace {

/// Keeps MPI running from the first use to the end of the program.
struct World {
    World() {
        CHECK_FAILS((Sharded<int, 1>(MPI_COMM_WORLD, shape(1))), ValueError, "MPI is not initialised");
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &process);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    }
    ~World() { MPI_Finalize(); }

    int process = 0;
    int size = 0;
};

const World& world() {
    static const World running;
    return running;
}

MPI_Comm everyone() {
    world();
    return MPI_COMM_WORLD;
}

bool is_last() { return world().process == world().size - 1; }

using Grid = Sharded<double, 3>;
using Extents = std::array<Index, 3>;

/// Constructed before the `World`, and so destroyed after it.
std::optional<Grid> survivor;

/// What the files of check.py have.
constexpr Extents file_extents{7, 4, 6};
/// In a halo that nothing has written.
constexpr double untouched = -1;

/// The elements of `count` indices of `axis` from `first` on, in an array that holds its own flat positions.
std::vector<double> numbered_part(const Extents& extents, Index axis, Index first, Index count,
                                  bool periodic = false) {
    const auto cut = static_cast<std::size_t>(axis);
    Extents part = extents;
    part[cut] = count;
    std::vector<double> values;
    for (Index flat = 0; flat < part[0] * part[1] * part[2]; ++flat) {
        Extents at{flat / part[2] / part[1], flat / part[2] % part[1], flat % part[2]};
        at[cut] += first;
        if (periodic) at[cut] = (at[cut] + extents[cut]) % extents[cut];
        const bool inside = at[cut] >= 0 && at[cut] < extents[cut];
        values.push_back(inside ? static_cast<double>((at[0] * extents[1] + at[1]) * extents[2] + at[2])
                                : untouched);
    }
    return values;
}

std::vector<double> numbered_block(const Grid& u, Index axis) {
    return numbered_part(u.shape().extents(), axis, u.first(), u.local().shape()[axis]);
}

Grid blank(const Extents& extents, const ShardOptions& options = {}) {
    Grid u(everyone(), Shape<dyn, dyn, dyn>(extents), options);
    u.with_halo() = untouched;
    return u;
}

Grid numbered(const Extents& extents, const ShardOptions& options = {}) {
    Grid u = blank(extents, options);
    std::ranges::copy(numbered_block(u, options.axis), u.local().begin());
    return u;
}

bool is_blank(const Grid& u) {
    return std::ranges::all_of(values_of(u.with_halo()), [](double value) { return value == untouched; });
}

void check_exchange(const Extents& extents, const ShardOptions& options) {
    const auto [axis, halo, periodic] = options;
    CAPTURE(world().process, extents, axis, halo, periodic);
    Grid u = numbered(extents, options);
    u.exchange();
    const Index count = u.local().shape()[axis];
    CHECK(u.with_halo().shape()[axis] == count + 2 * halo);
    if (count == 0) {
        CHECK(is_blank(u));
    } else {
        CHECK(values_of(u.with_halo()) ==
              numbered_part(extents, axis, u.first() - halo, count + 2 * halo, periodic));
    }
}

void check_reshard(const Extents& extents, Index halo) {
    for (const Index from : {0, 1, 2}) {
        const Grid u = numbered(extents, {.axis = from, .halo = halo});
        CAPTURE(world().process, extents, from, halo);
        CHECK(values_of(all_gather(u)) == numbered_part(extents, 0, 0, extents[0]));
        for (const Index to : {0, 1, 2}) {
            const Grid v = reshard(u, to);
            CHECK(values_of(v.local()) == numbered_block(v, to));
        }
    }
}

/// Fails unless `action` throws an `E` that has `words`, with one message on all processes.
template <class E>
void check_all_fail(const std::string& words, const std::function<void()>& action) {
    const std::string own = message_of<E>(action);
    CHECK_THAT(own, ContainsSubstring(words));
    constexpr int longest_message = 500;
    std::string of_first = own;
    of_first.resize(longest_message);
    MPI_Bcast(of_first.data(), longest_message, MPI_CHAR, 0, everyone());
    CHECK(own == of_first.c_str());
}

#define CHECK_ALL_FAIL(expression, Type, words) \
    check_all_fail<Type>(words, [&] { static_cast<void>(expression); })

long peak_resident_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
}

}  // namespace

TEST_CASE("blocks are as near equal as can be, in order, and start as zeros") {
    for (const Index extent : {0, 2, 11}) {
        const Sharded<int, 2> u(everyone(), shape(2, extent), {.axis = -1, .halo = 1});
        // Deals the indices out like cards, and counts who has them.
        Index before = 0, own = 0;
        for (Index card = 0; card < extent; ++card) {
            before += card % world().size < world().process;
            own += card % world().size == world().process;
        }
        CHECK(u.shape() == shape(2, extent));
        CHECK(u.first() == before);
        CHECK(u.local().shape() == shape(2, own));
        CHECK(values_of(u.with_halo()) == std::vector(static_cast<std::size_t>(2 * (own + 2)), 0));
    }
}

TEST_CASE("an exchange gives each halo what lies beside its block") {
    for (const Index axis : {0, 1, 2}) {
        for (const bool periodic : {false, true}) {
            check_exchange({11, 10, 13}, {axis, 2, periodic});
            check_exchange({1, 2, 3}, {axis, 1, periodic});  // more processes than indices
        }
    }
    check_exchange({5, 100, 100}, {0, 1, true});  // too large for MPI to send before the receiver is ready
    check_exchange({5, 0, 2}, {0, 1, true});
    check_exchange({5, 2, 2}, {0, 0, true});
}

TEST_CASE("reshard and all_gather keep every element in its place") {
    check_reshard({11, 7, 13}, 1);
    check_reshard({1, 2, 3}, 0);
    check_reshard({4, 0, 3}, 1);
}

TEST_CASE("reshard keeps the halo's width and the periodic ends") {
    const Extents extents{10, 2, 11};
    Grid v = reshard(numbered(extents, {.halo = 2, .periodic = true}), -1);
    CHECK(values_of(v.with_halo()).front() == 0);
    v.exchange();
    CHECK(values_of(v.with_halo()) ==
          numbered_part(extents, 2, v.first() - 2, v.local().shape()[2] + 4, true));
}

TEST_CASE("what one count of MPI's cannot hold is moved whole") {
    const Index usual = std::exchange(detail::largest_mpi_count, 3);
    for (const Index axis : {0, 2}) check_exchange({11, 9, 13}, {axis, 2, true});
    check_reshard({11, 9, 13}, 1);
    const Array<double, 1> terms{1, 2, 3, 4, 5, 6, 7};
    CHECK(values_of(all_reduce(everyone(), terms, Combine::sum)) == values_of(eval(terms * world().size)));
    detail::largest_mpi_count = usual;
}

TEST_CASE("a copy has its own elements, and a view outlives its array") {
    Grid u = numbered({5, 2, 2}, {.halo = 1}), copy = u, other = blank({2, 2, 5}, {.axis = 2});
    const auto expected = numbered_block(u, 0);
    u.local() = 0;
    swap(copy, other);
    CHECK(is_blank(copy));
    CHECK(values_of(all_gather(other)) == numbered_part({5, 2, 2}, 0, 0, 5));

    const auto kept = Grid(std::move(other)).local();
    CHECK(values_of(kept) == expected);
    CHECK_FAILS(other.exchange(), ValueError, "moved from");  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("an array outlives the caller's communicator, and takes none of the caller's messages") {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(everyone(), world().process % 2, 0, &half);
    int message = 0, arrived = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
    Sharded<int, 1> u(half, shape(3), {.halo = 1, .periodic = true});
    u.local() = world().process % 2;
    u.exchange();
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&half);
    CHECK(values_of(all_gather(u)) == std::vector(3, world().process % 2));
}

TEST_CASE("an array may be destroyed after MPI_Finalize") {
    // MPI aborts the program if the destructor calls it.
    survivor = numbered({5, 1, 1}, {.halo = 1});
    CHECK(values_of(survivor->local()) == numbered_block(*survivor, 0));
}

TEST_CASE("all_reduce combines expressions and values") {
    const int process = world().process, size = world().size, triangle = size * (size - 1) / 2;
    const Tensor<int, 2, 2> base{{1, -2}, {3, -4}};
    const Tensor<int, 2, 2> total = all_reduce(everyone(), transpose(base) * process, Combine::sum);
    CHECK(values_of(total) == std::vector{triangle, 3 * triangle, -2 * triangle, -4 * triangle});
    CHECK(values_of(all_reduce(everyone(), base * (process + 1), Combine::min)) ==
          std::vector{1, -2 * size, 3, -4 * size});
    CHECK(item(all_reduce(everyone(), process, Combine::max)) == size - 1);
    CHECK(item(all_reduce(everyone(), is_last(), Combine::max)));
    CHECK(item(all_reduce(everyone(), is_last(), Combine::min)) == (size == 1));
    CHECK(item(all_reduce(everyone(), std::complex<double>(1, process), Combine::sum)) ==
          std::complex<double>(size, triangle));
    CHECK(all_reduce(everyone(), Array<double, 1>(), Combine::sum).size() == 0);
}

TEST_CASE("the manual's maximum works where a block is empty") {
    Sharded<double, 1> u(everyone(), shape(2));
    u.local() = arange(u.local().size()) + u.first() - 5;
    const double own = u.local().size() == 0 ? -INFINITY : item(max(u.local()));
    const double greatest = item(all_reduce(MPI_COMM_WORLD, own, Combine::max));
    CHECK(greatest == -4);
}

TEST_CASE("all_reduce passes NaN on, wraps integers, and sums 16-bit numbers in float") {
    const int process = world().process, size = world().size;
    const Array<double, 1> odd{process == 0 ? NAN : 1.0, is_last() ? NAN : 1.0, is_last() ? -0.0 : 0.0};
    const auto least = all_reduce(everyone(), odd, Combine::min);
    const auto greatest = all_reduce(everyone(), odd, Combine::max);
    for (const double value : {least(0), least(1), greatest(0), greatest(1)}) CHECK(std::isnan(value));
    CHECK(std::signbit(least(2)));
    CHECK(std::signbit(greatest(2)) == (size == 1));

    // Enough of them to fill vectors, in which Open MPI's own sum may saturate.
    Array<std::uint8_t, 1> bytes(shape(256));
    std::ranges::fill(bytes, 200);
    CHECK(values_of(all_reduce(everyone(), bytes, Combine::sum)) ==
          std::vector(256, static_cast<std::uint8_t>(200 * size)));
    CHECK(item(all_reduce(everyone(), is_last() ? UINT64_MAX : 1, Combine::max)) == UINT64_MAX);
    // In float16, 2048 + 1 is 2048.
    const float16 sum = item(all_reduce(everyone(), float16(process == 0 ? 2048.F : 1.F), Combine::sum));
    CHECK(static_cast<float>(sum) == static_cast<float>(float16(static_cast<float>(2047 + size))));
}

TEST_CASE("all_reduce of Parameters is in place, and counts a tied tensor once") {
    const auto process = static_cast<double>(world().process), size = static_cast<double>(world().size);
    Array<double, 2> w{{1, 2}, {3, process}};
    Array<double, 1> b{5};
    Parameters<double> parameters;
    parameters.add("w", w);
    parameters.add("b", b);
    parameters.add("tied", w);
    all_reduce(everyone(), parameters, Combine::sum);
    CHECK(values_of(w) == std::vector{size, 2 * size, 3 * size, size * (size - 1) / 2});
    CHECK(b(0) == 5 * size);
}

TEST_CASE("bad arguments throw on every process") {
    const Index size = world().size;
    CHECK_ALL_FAIL(blank({2, 2, 2}, {.axis = 3}), ShapeError, "Sharded: axis 3 is out of range for rank 3");
    CHECK_ALL_FAIL(blank({2, 2, 2}, {.halo = -1}), ValueError, "negative");
    // All blocks but the last are wide enough.
    CHECK_ALL_FAIL(blank({3 * size - 1, 1, 1}, {.halo = 3}), ValueError,
                   "a halo of 3 is wider than a block of 2");
    CHECK_ALL_FAIL(blank({0, 1, 1}, {.halo = INT64_MAX}), ShapeError, "too many elements");
    CHECK_ALL_FAIL(blank({1, Index{1} << 62, 1}), ShapeError, "more than any memory holds");
    CHECK_FAILS(Grid(MPI_COMM_NULL, shape(1, 1, 1)), ValueError, "MPI_COMM_NULL");

    const Grid u = blank({2 * size, 1, 1}, {.halo = 2});
    CHECK_ALL_FAIL(reshard(u, 1), ValueError, "reshard: a halo of 2 is wider than a block of 1");
    CHECK_ALL_FAIL(reshard(u, -4), ShapeError, "axis -4");
    CHECK_ALL_FAIL(all_reduce(everyone(), true, Combine::sum), ValueError, "a bool cannot hold a sum");
    CHECK_ALL_FAIL(all_reduce(everyone(), std::complex<double>(), Combine::max), ValueError, "no order");
}

TEST_CASE("arguments that differ between processes throw on every process") {
    if (world().size == 1) return;
    const Index odd = is_last() ? 1 : 0;
    const std::string last = "process " + std::to_string(world().size - 1);
    CHECK_ALL_FAIL(blank({6, 2 + odd, 1}), ShapeError,
                   "process 0 has (6, 2, 1), and " + last + " has (6, 3, 1)");
    CHECK_ALL_FAIL(blank({6, 6, 6}, {.axis = odd}), ValueError, last + " has float64 {.axis = 1,");
    CHECK_ALL_FAIL(blank({6, 6, 6}, {.halo = -odd}), ValueError, ".halo = -1");
    CHECK_ALL_FAIL(blank({6, 6, 6}, {.periodic = is_last()}), ValueError, ".periodic = true");

    Grid u = blank(file_extents);
    CHECK_ALL_FAIL(reshard(u, odd), ValueError, "to axis 1");
    CHECK_ALL_FAIL(is_last() ? void(reshard(u, 1)) : void(all_gather(u)), ValueError, "the calls differ");
    CHECK_ALL_FAIL(save_npy(is_last() ? "a.npy" : "b.npy", u), ValueError, "to 'a.npy'");
    CHECK_ALL_FAIL(load_npy(is_last() ? "fortran.npy" : "plain.npy", u), ValueError, "from 'fortran.npy'");
    CHECK_ALL_FAIL(all_reduce(everyone(), Array<double, 1>(shape(odd)), Combine::sum), ShapeError, "(1,)");
    CHECK_ALL_FAIL(all_reduce(everyone(), 1, is_last() ? Combine::min : Combine::sum), ValueError, "the min");

    Parameters<double> parameters;
    Array<double, 1> w{1};
    parameters.add(is_last() ? "v" : "w", w);
    CHECK_ALL_FAIL(all_reduce(everyone(), parameters, Combine::sum), ShapeError, "{'v' (1,)}");
    CHECK(w(0) == 1);
}

TEST_CASE("an error in one process's evaluation reaches them all") {
    const Array<double, 1> x{1, 2};
    const Array<Index, 1> indices{is_last() ? 2 : 0};
    CHECK_ALL_FAIL(all_reduce(everyone(), take(x, indices), Combine::sum), IndexError, "out of range");

    const auto refusing = generate(shape(1), [refuses = is_last()](Index) {
        return refuses ? throw std::domain_error("refused") : 1.0;
    });
    CHECK_ALL_FAIL(all_reduce(everyone(), refusing, Combine::sum), Error, "all_reduce: refused");
    try {
        static_cast<void>(all_reduce(everyone(), refusing, Combine::sum));
    } catch (const Error& error) {
        CHECK((message_of<std::domain_error>([&] { std::rethrow_if_nested(error); }) == "refused") ==
              is_last());
    }
}

TEST_CASE("a saved file loads on any number of processes, as NumPy's own files do") {
    for (const Index axis : {0, 1, 2}) {
        const auto name = "saved-" + std::to_string(world().size) + "-" + std::to_string(axis) + ".npy";
        save_npy(name, numbered(file_extents, {.axis = axis, .halo = 1}));
        CHECK(values_of(load_npy<double, 3>(name)) == numbered_part(file_extents, 0, 0, file_extents[0]));
    }
    std::vector<std::string> names{"plain.npy", "fortran.npy", "swapped.npy", "narrow.npy"};
    for (int count = 1; count <= world().size; ++count) {
        if (const auto name = "saved-" + std::to_string(count) + "-1.npy"; fs::exists(name))
            names.push_back(name);
    }
    for (const Index axis : {0, 1, 2}) {
        const Grid expected = numbered(file_extents, {.axis = axis, .halo = 1});
        for (const std::string& name : names) {
            CAPTURE(axis, name);
            Grid u = expected;
            u.local() = 0;
            load_npy(name, u);
            CHECK(values_of(u.with_halo()) == values_of(expected.with_halo()));
        }
    }
}

TEST_CASE("a load converts and reorders a block that takes several pieces") {
    constexpr Index columns = 200'003;
    Sharded<double, 2> u(everyone(), shape(3, columns), {.axis = 1});
    load_npy("long.npy", u);
    const auto whole = all_gather(u);
    Index next = 0;
    CHECK(std::ranges::all_of(whole, [&](double value) { return value == static_cast<double>(next++); }));

    Sharded<int, 3> narrower(everyone(), shape(7, 4, 6));
    CHECK_ALL_FAIL(load_npy("plain.npy", narrower), ValueError, "pass allow_cast");
    load_npy("plain.npy", narrower, allow_cast);
    CHECK(all_gather(narrower)(6, 3, 5) == 167);
}

TEST_CASE("a file that cannot be loaded throws on every process, and changes no block") {
    Grid u = blank(file_extents), other = blank({7, 6, 4});
    CHECK_ALL_FAIL(load_npy("missing.npy", u), IoError, "load_npy: 'missing.npy': No such file");
    CHECK_ALL_FAIL(load_npy("truncated.npy", u), FormatError, "truncated");
    CHECK_ALL_FAIL(load_npy("damaged.npy", u), FormatError, "damaged.npy");
    CHECK_ALL_FAIL(load_npy("long.npy", u), ShapeError, "not rank 3");
    CHECK_ALL_FAIL(load_npy("plain.npy", other), ShapeError, "shape (7, 4, 6), not (7, 6, 4)");

    // As if the last machine had not mounted the folder.
    const fs::path folder = fs::current_path();
    if (is_last()) {
        fs::create_directory("elsewhere");
        fs::current_path("elsewhere");
    }
    CHECK_ALL_FAIL(load_npy("plain.npy", u), IoError, "No such file");
    if (world().size > 1) CHECK_ALL_FAIL(save_npy("new.npy", u), IoError, "No such file");
    fs::current_path(folder);
    CHECK(is_blank(u));
}

TEST_CASE("a save that fails on one process throws on all, and leaves the old file whole") {
    const Grid u = blank({10, 100, 100});
    save_npy("old.npy", numbered({1, 1, 2}));
    CHECK_ALL_FAIL(save_npy("no/folder.npy", u), IoError, "No such file");

    // To a process, this limit is a disk that fills up within its block.
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit full{790'000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    if (is_last()) setrlimit(RLIMIT_FSIZE, &full);
    CHECK_ALL_FAIL(save_npy("old.npy", u), IoError, "save_npy: 'old.npy': File too large");
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);

    CHECK(values_of(load_npy<double, 3>("old.npy")) == std::vector<double>{0, 1});
    for (const auto& entry : fs::directory_iterator(".")) CHECK(entry.path().extension() != ".tmp");
}

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a process holds its block, and in reshard one more") {
    constexpr long block_bytes = 32 << 20, for_mpi_itself = block_bytes / 2;
    constexpr Index side = 128, planes = block_bytes / (side * side * Index{sizeof(double)});
    const long before = peak_resident_bytes();
    Grid u = blank({planes * world().size, side, side}, {.halo = 1, .periodic = true});
    u.exchange();
    CHECK(peak_resident_bytes() - before < block_bytes + for_mpi_itself);
    const Grid v = reshard(u, 1);
    CHECK(peak_resident_bytes() - before < 2 * block_bytes + for_mpi_itself);
}
#endif

TEST_CASE("blocks, halos and messages of more than 2^31 bytes", "[.][huge]") {
    constexpr Index columns = (Index{1} << 31) + 1001, period = 251;
    const auto holds = [](const std::uint8_t* elements, Index count, Index first) {
        constexpr Index step = 4099;
        bool right = true;
        for (Index k = count - 1; k >= 0; k -= step) right = right && elements[k] == (first + k) % period;
        return right;
    };
    const Index size = world().size, process = world().process;
    Sharded<std::uint8_t, 2> u(everyone(), shape(size, columns), {.halo = 1});
    std::uint8_t* const row = u.local().data();
    for (Index k = 0; k < period; ++k) row[k] = static_cast<std::uint8_t>((process + k) % period);
    for (Index done = period; done < columns; done *= 2)
        std::copy_n(row, std::min(done, columns - done), row + done);

    u.exchange();
    if (process > 0) CHECK(holds(row - columns, columns, process - 1));
    if (!is_last()) CHECK(holds(row + columns, columns, process + 1));
    save_npy("huge.npy", u);
    u = reshard(u, 1);
    const auto check_rows = [&] {
        for (Index k = 0; k < size; ++k) CHECK(holds(&u.local()(k, 0), u.local().shape()[1], k + u.first()));
    };
    check_rows();
    u.local() = 0;
    load_npy("huge.npy", u);
    check_rows();
    const auto whole = all_gather(u);
    for (Index k = 0; k < size; ++k) CHECK(holds(&whole(k, 0), columns, k));
    if (process == 0) fs::remove("huge.npy");
}
