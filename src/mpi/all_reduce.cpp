// Combines the processes' arrays element by element.
#include <algorithm>
#include <cmath>
#include <weft/engine/device.hpp>
#include <weft/engine/memory.hpp>

#include "io/elements.hpp"
#include "mpi/datatype.hpp"
#include "mpi/team.hpp"

namespace weft::detail {
namespace {

constexpr const char* operation = "all_reduce";

/// Bounds the buffer that MPI takes for a reduction, which may be as large as the message.
constexpr Index most_reduced_bytes = Index{64} << 20;

/// The same whichever operand comes first, since MPI may take them in another order on each process.
template <Combine How, class T>
T combined(T a, T b) {
    if constexpr (How == Combine::sum) {
        return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    } else {
        if constexpr (std::floating_point<T>) {
            if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
            if (a == b) return std::signbit(a) == (How == Combine::min) ? a : b;  // -0 is less than 0
        }
        return How == Combine::min ? std::min(a, b) : std::max(a, b);
    }
}

/// MPI's own operations leave NaN and the overflow of integers to the implementation.
template <Combine How, class T>
MPI_Op own_operation() {
    static const MPI_Op handle = [] {
        const auto combine = [](void* others, void* results, int* count, MPI_Datatype*) {
            T* const first = static_cast<T*>(results);
            std::transform(first, first + *count, static_cast<const T*>(others), first,
                           [](T a, T b) { return combined<How>(a, b); });
        };
        MPI_Op created = MPI_OP_NULL;
        check_mpi(MPI_Op_create(combine, /*commute=*/1, &created));
        return created;
    }();
    return handle;
}

template <class Number>
MPI_Op operation_for(Combine combine) {
    if (combine == Combine::min) return own_operation<Combine::min, Number>();
    if (combine == Combine::max) return own_operation<Combine::max, Number>();
    if constexpr (std::floating_point<Number>) {
        return MPI_SUM;
    } else {
        return own_operation<Combine::sum, Number>();
    }
}

/// Integers meet only Weft's operations, so MPI needs only their size.
template <class Number>
MPI_Datatype datatype_for() {
    if (std::floating_point<Number>) return sizeof(Number) == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE;
    const MPI_Datatype by_size[] = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    return by_size[std::countr_zero(sizeof(Number))];
}

/// `type` is one in which arithmetic is done. A complex element is two numbers.
void reduce_in_place(const Team& team, Combine combine, ElementType type, void* elements, Index count) {
    with_element(type, [&]<class T>(T) {
        using Number = RealOf<Computed<T>>;
        const Index numbers = count * (ComplexElement<T> ? 2 : 1);
        const Index piece = std::min(largest_mpi_count, most_reduced_bytes / Index{sizeof(Number)});
        for (Index done = 0; done < numbers; done += piece) {
            check_mpi(MPI_Allreduce(MPI_IN_PLACE, static_cast<Number*>(elements) + done,
                                    static_cast<int>(std::min(piece, numbers - done)), datatype_for<Number>(),
                                    operation_for<Number>(combine), team.communicator()));
        }
    });
}

void check_combines(Combine combine, ElementType type) {
    if (combine == Combine::sum && type == ElementType::boolean) {
        fail<ValueError>(operation, ": a bool cannot hold a sum; cast to an integer type, or use max");
    }
    if (combine != Combine::sum && (type == ElementType::complex64 || type == ElementType::complex128)) {
        fail<ValueError>(operation, ": ", name_of(type), " has no order, so no min or max");
    }
}

std::string settings_of(Combine combine, ElementType type) {
    const char* const name = combine == Combine::sum ? "sum" : combine == Combine::min ? "min" : "max";
    return text_of("the ", name, " of ", name_of(type));
}

std::shared_ptr<void> allocate_elements(ElementType type, Index count) {
    return allocate(count, static_cast<std::size_t>(size_of(type)));
}

}  // namespace

std::shared_ptr<void> reduced_over_processes(MPI_Comm communicator, Combine combine, ElementType type,
                                             const PerAxis& extents,
                                             const std::function<void(void*)>& write) {
    const auto team = Team::of(operation, communicator);
    const ElementType computed = computed_type(type);
    const Index count = extents.product();
    std::shared_ptr<void> result, widened;
    team->agree({operation, text_of(extents), settings_of(combine, type)}, [&] {
        check_combines(combine, type);
        result = allocate_elements(type, count);
        write(result.get());
        if (computed == type) return;
        widened = allocate_elements(computed, count);
        convert_elements(type, result.get(), computed, widened.get(), count);
    });
    reduce_in_place(*team, combine, computed, widened ? widened.get() : result.get(), count);
    if (widened) convert_elements(computed, widened.get(), type, result.get(), count);
    return result;
}

// The tensors are copied into one array. That takes fewer messages, and a tensor that is listed under two
// names is not summed twice.
void reduce_over_processes(MPI_Comm communicator, Combine combine, ElementType type,
                           const NamedTensors& list) {
    const auto team = Team::of(operation, communicator);
    const ElementType computed = computed_type(type);
    std::string shapes;
    Index total = 0;
    for (std::size_t k = 0; k < list.tensors.size(); ++k) {
        shapes += text_of(k > 0 ? ", '" : "'", list.names[k], "' ", list.tensors[k].extents);
        total += list.tensors[k].extents.product();
    }

    std::shared_ptr<void> joined;
    const auto for_each_tensor = [&](const auto& copy) {
        char* place = static_cast<char*>(joined.get());
        for (const Operand& tensor : list.tensors) {
            const Index count = tensor.extents.product();
            copy(const_cast<void*>(tensor.source.base), place, count);
            place += count * size_of(computed);
        }
    };
    team->agree({operation, text_of("{", shapes, "}"), settings_of(combine, type)}, [&] {
        check_combines(combine, type);
        for (const Operand& tensor : list.tensors) require_host(operation, tensor.source);
        joined = allocate_elements(computed, total);
        for_each_tensor([&](const void* tensor, void* place, Index count) {
            convert_elements(type, tensor, computed, place, count);
        });
    });
    reduce_in_place(*team, combine, computed, joined.get(), total);
    for_each_tensor([&](void* tensor, const void* place, Index count) {
        convert_elements(computed, place, type, tensor, count);
    });
}

}  // namespace weft::detail
