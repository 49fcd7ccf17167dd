// DLPack tensors describe the same memory, and are released once, by whoever owns them.
#include <weft/interop/dlpack.hpp>
#include <weft/ops/arithmetic.hpp>

#include "support/catch.hpp"

using namespace weft;

namespace {

/// A producer of the 2x2 tensor that begins at its second value.
struct Producer {
    std::array<float, 5> values{0, 1, 2, 3, 4};
    std::array<std::int64_t, 2> extents{2, 2};
    int releases = 0;
    DLManagedTensor managed{
        {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, extents.data(), nullptr, sizeof(float)},
        &releases,
        [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

}  // namespace

TEST_CASE("an exported tensor outlives the tensor it came from") {
    DLManagedTensor* const managed = to_dlpack(Array<double, 2>{{1, 2, 3}, {4, 5, 6}});
    const auto back = from_dlpack<const double, 2>(managed);
    CHECK(back.shape() == shape(2, 3));
    CHECK(back(1, 2) == 6);
}

TEST_CASE("a round trip through DLPack shares the elements") {
    Array<bool, 1> flags{false, false};
    from_dlpack<bool, 1>(to_dlpack(flags))(1) = true;
    CHECK(flags(1));
    CHECK(from_dlpack<bfloat16, 0>(to_dlpack(Tensor<bfloat16>(3)))() == 3);
    CHECK(from_dlpack<int, 2>(to_dlpack(Array<int, 2>(shape(0, 3)))).shape() == shape(0, 3));
}

TEST_CASE("an imported tensor is released when the last expression on it ends") {
    Producer producer;
    {
        const auto doubled = from_dlpack<float, 2>(&producer.managed) * 2;
        CHECK(eval(doubled)(1, 0) == 6);
        CHECK(producer.releases == 0);
    }
    CHECK(producer.releases == 1);
    producer.managed.deleter = nullptr;
    CHECK(from_dlpack<float, 2>(&producer.managed)(0, 0) == 1);
}

TEST_CASE("a refused tensor stays with the caller") {
    Producer producer;
    DLManagedTensor* const managed = &producer.managed;
    const auto import = [&] { return from_dlpack<float, 2>(managed); };
    CHECK_THROWS_WITH((from_dlpack<int, 2>(managed)), ContainsSubstring("float32, not int32"));
    CHECK_THROWS_AS((from_dlpack<float, 1>(managed)), ShapeError);
    CHECK_THROWS_AS((from_dlpack<float, 2>(nullptr)), ValueError);
    SECTION("on another device") { managed->dl_tensor.device.device_type = kDLCUDA; }
    SECTION("of vectors") { managed->dl_tensor.dtype.lanes = 4; }
    SECTION("misaligned") { managed->dl_tensor.byte_offset = 1; }
    SECTION("without data") { managed->dl_tensor.data = nullptr; }
    SECTION("with a negative extent") { producer.extents[0] = -2; }
    CHECK_THROWS_AS(import(), Error);
    CHECK(producer.releases == 0);
}

TEST_CASE("the manual's example passes ownership out and back") {
    const Array<float, 2> a{{1, 2}, {3, 4}};
    DLManagedTensor* managed = to_dlpack(a);           // the receiver calls its deleter
    const auto same = from_dlpack<float, 2>(managed);  // here, Weft is the receiver
    CHECK(same.data() == a.data());
}

#ifdef DLPACK_MAJOR_VERSION

TEST_CASE("a versioned export is read-only exactly if its elements are const") {
    Array<float, 1> a{1, 2};
    const auto flags_of = [&](DLManagedTensorVersioned* managed) {
        const std::uint64_t flags = managed->flags;
        CHECK(from_dlpack<const float, 1>(managed)(1) == 2);
        return flags;
    };
    const auto writable = view(a);
    CHECK(flags_of(to_dlpack_versioned(a)) == 0);
    CHECK(flags_of(to_dlpack_versioned(writable)) == 0);
    CHECK(flags_of(to_dlpack_versioned(Array<float, 1>{1, 2})) == 0);
    CHECK(flags_of(to_dlpack_versioned(std::as_const(a))) == DLPACK_FLAG_BITMASK_READ_ONLY);
    CHECK(flags_of(to_dlpack_versioned(view(std::as_const(a)))) == DLPACK_FLAG_BITMASK_READ_ONLY);
}

TEST_CASE("a versioned tensor is taken only as its version and flags allow") {
    Producer producer;
    DLManagedTensorVersioned managed{
        {DLPACK_MAJOR_VERSION + 1, 0},
        &producer.releases,
        [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
        DLPACK_FLAG_BITMASK_READ_ONLY,
        producer.managed.dl_tensor};
    CHECK_THROWS_WITH((from_dlpack<const float, 2>(&managed)), ContainsSubstring("of DLPack"));
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION + 1};
    CHECK_THROWS_WITH((from_dlpack<float, 2>(&managed)), ContainsSubstring("read-only"));
    CHECK_THROWS_AS((from_dlpack<float, 2>(static_cast<DLManagedTensorVersioned*>(nullptr))), ValueError);
    CHECK(producer.releases == 0);
    CHECK(from_dlpack<const float, 2>(&managed)(1, 0) == 3);
    CHECK(producer.releases == 1);
    managed.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
    from_dlpack<float, 2> (&managed)(1, 0) = 9;
    CHECK(producer.values[3] == 9);
}

#endif
