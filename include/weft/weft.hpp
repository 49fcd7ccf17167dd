// All of Weft, apart from linalg.hpp, fft.hpp, mpi.hpp and the headers under interop/.
#pragma once

// First, so that a static shape error does not open with a long chain of includes.
#include <weft/core/shape_rules.hpp>

// Then the rest.
#include <weft/arrays/eval.hpp>
#include <weft/core/threads.hpp>
#include <weft/cuda.hpp>
#include <weft/grad/grad.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/nodes/cache.hpp>
#include <weft/nodes/contract.hpp>
#include <weft/nodes/gather.hpp>
#include <weft/nodes/join.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/nodes/scan.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/attention.hpp>
#include <weft/ops/clip.hpp>
#include <weft/ops/complex.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/convolution.hpp>
#include <weft/ops/dropout.hpp>
#include <weft/ops/einsum.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/indexing.hpp>
#include <weft/ops/labels.hpp>
#include <weft/ops/linear_algebra.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>
#include <weft/ops/normalisation.hpp>
#include <weft/ops/pieces.hpp>
#include <weft/ops/products.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/random.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/repetition.hpp>
#include <weft/ops/sampling.hpp>
#include <weft/ops/sets.hpp>
#include <weft/ops/signals.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sorting.hpp>
#include <weft/ops/sparse.hpp>
#include <weft/ops/statistics.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/views.hpp>
#include <weft/ops/writing.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/values/expr.hpp>
#include <weft/values/parameters.hpp>
#include <weft/values/several.hpp>
#include <weft/version.hpp>
