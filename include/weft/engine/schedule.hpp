// The library's side of a `Schedule`.
#pragma once

#include <weft/engine/evaluate.hpp>

namespace weft::detail {

/// A statement is some assignments, and is named by a number that no other in the process has.
class StatementList {
public:
    WEFT_EXPORT StatementList() noexcept;
    WEFT_EXPORT StatementList(StatementList&& other) noexcept;
    WEFT_EXPORT StatementList& operator=(StatementList&& other) noexcept;
    WEFT_EXPORT ~StatementList();

    WEFT_EXPORT std::uint64_t add(std::span<const Assignment> statement);
    WEFT_EXPORT void remove(std::uint64_t statement);
    WEFT_EXPORT std::vector<std::uint64_t> conflicts(std::uint64_t statement) const;
    WEFT_EXPORT std::vector<std::uint64_t> conflicts(std::span<const Assignment> statement) const;
    WEFT_EXPORT void run();
    WEFT_EXPORT std::size_t size() const;
    WEFT_EXPORT std::ostream& print(std::ostream& out) const;

private:
    struct Contents;
    std::unique_ptr<Contents> contents_;  // null while there is no statement
};

}  // namespace weft::detail
