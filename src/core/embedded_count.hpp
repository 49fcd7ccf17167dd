// A `shared_ptr` whose count lives in the object that it owns, which saves an allocation.
#pragma once

#include <cstddef>
#include <memory>

namespace weft::detail {

/// `Owner` derives from this. Its `release()` is called when nothing refers to it, and must free it.
template <class Owner>
class EmbeddedCount {
public:
    template <class T>
    std::shared_ptr<T> share(T* pointer) {
        return {pointer, [](T*) {}, Allocator<T*>(this)};
    }

private:
    template <class T>
    struct Allocator {
        using value_type = T;
        EmbeddedCount* home;

        explicit Allocator(EmbeddedCount* place) : home(place) {}
        template <class Other>
        Allocator(const Allocator<Other>& other) : home(other.home) {}

        T* allocate(std::size_t) const {
            static_assert(sizeof(T) <= sizeof home->control_block_);
            return reinterpret_cast<T*>(home->control_block_);
        }
        void deallocate(T*, std::size_t) const noexcept { static_cast<Owner*>(home)->release(); }
        bool operator==(const Allocator&) const = default;
    };

    alignas(void*) std::byte control_block_[6 * sizeof(void*)];
};

}  // namespace weft::detail
