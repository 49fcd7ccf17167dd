// Tensors on a GPU. The device belongs to the storage, so the same types and functions serve both places.
#pragma once

#include <weft/arrays/places.hpp>
#include <weft/engine/device.hpp>
