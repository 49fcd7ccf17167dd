// The processes of a communicator, and how they come to fail together.
#pragma once

#include <weft/core/errors.hpp>
#include <weft/engine/mpi.hpp>

namespace weft::detail {

/// Throws `Error` unless MPI succeeded. MPI returns no other code unless the caller's error handler lets it.
void check_mpi(int code);

/// Whether MPI has ended, after which it must not be asked to free anything.
bool is_finalised();

/// A collective call, in words that must be the same on every process.
struct CollectiveCall {
    std::string operation;
    std::string shapes{};
    std::string settings{};
};

/// Weft's duplicate of a communicator, whose messages cannot meet the caller's.
class Team {
public:
    /// Collective the first time; then the duplicate is kept with `communicator`. Throws `ValueError` if MPI
    /// is not running, or for a null communicator or an intercommunicator.
    static std::shared_ptr<const Team> of(const char* operation, MPI_Comm communicator);

    explicit Team(MPI_Comm original);
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    /// Throws `ValueError` if MPI has ended.
    MPI_Comm communicator() const;
    int process() const { return process_; }
    int size() const { return size_; }

    /// Runs `step`, which must not communicate, and waits for the others. Then every process throws the same
    /// error if their calls differ or a step threw, so that none is left waiting for one that has given up.
    void agree(const CollectiveCall& call, const std::function<void()>& step) const;

    /// The `text` of process `root`.
    std::string broadcast(std::string text, int root) const;

private:
    /// The first process on which `condition` holds, or `size()`.
    int first_where(bool condition) const;
    template <class E>
    void check_same(const std::string& operation, const char* what, const std::string& text) const;
    [[noreturn]] void share_failure(const std::string& operation, const std::exception_ptr& failure) const;

    MPI_Comm communicator_ = MPI_COMM_NULL;
    int process_ = 0;
    int size_ = 0;
};

}  // namespace weft::detail
