// Duplicates communicators, and turns one process's error into everyone's.
#include "mpi/team.hpp"

#include <exception>

namespace weft::detail {
namespace {

using KeptTeam = std::shared_ptr<const Team>;

void check_running(const char* operation) {
    int initialised = 0;
    check_mpi(MPI_Initialized(&initialised));
    if (!initialised) fail<ValueError>(operation, ": MPI is not initialised; call MPI_Init_thread first");
    if (is_finalised()) fail<ValueError>(operation, ": MPI_Finalize has been called");
}

/// The key of the attribute that keeps a communicator's team until that communicator is freed.
int team_key() {
    static const int key = [] {
        const auto forget = [](MPI_Comm, int, void* kept, void*) -> int {
            delete static_cast<KeptTeam*>(kept);
            return MPI_SUCCESS;
        };
        int created = MPI_KEYVAL_INVALID;
        check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &created, nullptr));
        return created;
    }();
    return key;
}

/// FNV-1a, since `std::hash` need not be the same in every process.
std::int64_t digest_of(const CollectiveCall& call) {
    constexpr std::uint64_t offset_basis = 0xcbf29ce484222325, prime = 0x100000001b3;
    std::uint64_t digest = offset_basis;
    for (const std::string* text : {&call.operation, &call.shapes, &call.settings}) {
        for (const char letter : *text) digest = (digest ^ static_cast<unsigned char>(letter)) * prime;
        digest *= prime;
    }
    return static_cast<std::int64_t>(digest);
}

enum class ErrorKind : char { shape, index, value, format, io, device, memory, other };

/// An exception as it travels: one byte for its kind, then its message.
std::string packed(const std::string& operation, const std::exception_ptr& failure) {
    const auto pack = [](ErrorKind kind, const std::string& text) { return static_cast<char>(kind) + text; };
    try {
        std::rethrow_exception(failure);
    } catch (const ShapeError& error) {
        return pack(ErrorKind::shape, error.what());
    } catch (const IndexError& error) {
        return pack(ErrorKind::index, error.what());
    } catch (const ValueError& error) {
        return pack(ErrorKind::value, error.what());
    } catch (const FormatError& error) {
        return pack(ErrorKind::format, error.what());
    } catch (const IoError& error) {
        return pack(ErrorKind::io, error.what());
    } catch (const DeviceError& error) {
        return pack(ErrorKind::device, error.what());
    } catch (const std::bad_alloc&) {
        return pack(ErrorKind::memory, "");
    } catch (const std::exception& error) {
        return pack(ErrorKind::other, text_of(operation, ": ", error.what()));
    } catch (...) {
        return pack(ErrorKind::other, text_of(operation, ": an exception of an unknown type was thrown"));
    }
}

[[noreturn]] void throw_packed(const std::string& error, const std::exception_ptr& own) {
    const std::string message = error.substr(1);
    switch (static_cast<ErrorKind>(error.front())) {
        case ErrorKind::shape: throw ShapeError(message);
        case ErrorKind::index: throw IndexError(message);
        case ErrorKind::value: throw ValueError(message);
        case ErrorKind::format: throw FormatError(message);
        case ErrorKind::io: throw IoError(message);
        case ErrorKind::device: throw DeviceError(message);
        case ErrorKind::memory: throw std::bad_alloc();
        case ErrorKind::other: break;
    }
    if (!own) throw Error(message);
    // The user's own type cannot travel, but the process that threw it keeps it.
    try {
        std::rethrow_exception(own);
    } catch (...) {
        std::throw_with_nested(Error(message));
    }
}

}  // namespace

void check_mpi(int code) {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    fail<Error>("MPI failed: ", std::string_view(text, static_cast<std::size_t>(length)));
}

bool is_finalised() {
    int finalised = 0;
    MPI_Finalized(&finalised);
    return finalised != 0;
}

std::shared_ptr<const Team> Team::of(const char* operation, MPI_Comm communicator) {
    check_running(operation);
    if (communicator == MPI_COMM_NULL) fail<ValueError>(operation, ": the communicator is MPI_COMM_NULL");
    void* kept = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(communicator, team_key(), &kept, &found));
    if (found) return *static_cast<KeptTeam*>(kept);

    int joins_two_groups = 0;
    check_mpi(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups) fail<ValueError>(operation, ": the communicator is an intercommunicator");
    auto team = std::make_unique<KeptTeam>(std::make_shared<Team>(communicator));
    check_mpi(MPI_Comm_set_attr(communicator, team_key(), team.get()));
    return *team.release();
}

Team::Team(MPI_Comm original) {
    check_mpi(MPI_Comm_rank(original, &process_));
    check_mpi(MPI_Comm_size(original, &size_));
    check_mpi(MPI_Comm_dup(original, &communicator_));
}

Team::~Team() {
    if (!is_finalised()) MPI_Comm_free(&communicator_);
}

MPI_Comm Team::communicator() const {
    if (is_finalised()) fail<ValueError>("a Sharded array cannot communicate after MPI_Finalize");
    return communicator_;
}

void Team::agree(const CollectiveCall& call, const std::function<void()>& step) const {
    const MPI_Comm everyone = communicator();
    std::exception_ptr failure;
    try {
        step();
    } catch (...) {
        failure = std::current_exception();
    }

    // Only if all the digests are equal is the greatest of their complements the complement of the greatest.
    const std::int64_t digest = digest_of(call);
    std::int64_t greatest[] = {digest, ~digest, failure ? 1 : 0};
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, greatest, std::size(greatest), MPI_INT64_T, MPI_MAX, everyone));
    const auto [of_digests, of_complements, any_failed] = greatest;
    if (of_digests != ~of_complements) {
        check_same<ValueError>(broadcast(call.operation, 0), "calls", call.operation);
        check_same<ShapeError>(call.operation, "shapes", call.shapes);
        check_same<ValueError>(call.operation, "arguments", call.settings);
    }
    if (any_failed) share_failure(call.operation, failure);
}

std::string Team::broadcast(std::string text, int root) const {
    auto length = static_cast<int>(text.size());
    check_mpi(MPI_Bcast(&length, 1, MPI_INT, root, communicator()));
    text.resize(static_cast<std::size_t>(length));
    check_mpi(MPI_Bcast(text.data(), length, MPI_CHAR, root, communicator()));
    return text;
}

int Team::first_where(bool condition) const {
    int first = condition ? process_ : size_;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator()));
    return first;
}

template <class E>
void Team::check_same(const std::string& operation, const char* what, const std::string& text) const {
    const std::string of_first = broadcast(text, 0);
    const int other = first_where(text != of_first);
    if (other == size_) return;
    fail<E>(operation, ": the ", what, " differ between processes: process 0 has ", of_first,
            ", and process ", other, " has ", broadcast(text, other));
}

void Team::share_failure(const std::string& operation, const std::exception_ptr& failure) const {
    const int first = first_where(failure != nullptr);
    const std::string own = failure ? packed(operation, failure) : "";
    std::string error = broadcast(own, first);
    if (first_where(own != error) < size_) error += text_of(" (on process ", first, ")");
    throw_packed(error, failure);
}

}  // namespace weft::detail
