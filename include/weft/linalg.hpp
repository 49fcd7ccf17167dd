// Weft with its factorisations, which need the library weft-linalg.
#pragma once

#include <weft/weft.hpp>

// Then the optional part.
#include <weft/linalg/factorisations.hpp>
#include <weft/linalg/matrix_functions.hpp>
