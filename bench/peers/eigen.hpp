// What Eigen's workloads share. Their variants are the Tensor module on a thread pool ("tensor"), one
// Core expression ("core"), and an OpenMP loop around Core expressions ("core+omp").
#pragma once

#define EIGEN_USE_THREADS
#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/Tensor>

#include "parallel.hpp"

namespace bench {

using Eigen::Dynamic;
using Eigen::Index;

template <int Rows = Dynamic, int Columns = Dynamic, class T = float>
using Matrix = Eigen::Matrix<T, Rows, Columns, Eigen::RowMajor>;

template <class T>
auto row(T* data, Index count) {
    return Eigen::Map<Eigen::Array<T, 1, Dynamic>>(data, count);
}

template <class T>
auto matrix(T* data, Index rows, Index columns) {
    return Eigen::Map<Matrix<Dynamic, Dynamic, T>>(data, rows, columns);
}

template <class T, class... Extents>
auto tensor(T* data, Extents... extents) {
    using Tensor = Eigen::Tensor<T, sizeof...(Extents), Eigen::RowMajor>;
    return Eigen::TensorMap<Tensor, Eigen::Aligned>(data, Index{extents}...);
}

/// The Tensor module has faster paths for the axes and the extents of 1 that it knows at compile time.
template <Index Value>
inline constexpr Eigen::type2index<Value> fixed;

template <class... Values>
auto list(Values... values) {
    return Eigen::make_index_list(values...);
}

inline const Eigen::ThreadPoolDevice& pool() {
    static Eigen::ThreadPool threads(omp_get_max_threads());
    static const Eigen::ThreadPoolDevice device(&threads, threads.NumThreads());
    return device;
}

template <class X>
auto gelu(const X& x) {
    return x * 0.5f * (((x + x * x * x * 0.044715f) * 0.7978845608f).tanh() + 1.0f);
}

}  // namespace bench
