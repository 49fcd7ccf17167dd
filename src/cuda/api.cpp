// Opens NVIDIA's libraries, and compiles with NVRTC.
#include "cuda/api.hpp"

#include <dlfcn.h>

#include <weft/core/errors.hpp>

namespace weft::detail::cuda {
namespace {

/// The first whose NVRTC takes C++20.
constexpr int oldest_release = 12;

/// Only the versioned names exist on a machine without the toolkit. A library is never closed.
void* open_library(const char* name, int newest, int oldest) {
    std::string reasons;
    for (int version = newest; version >= oldest; --version) {
        if (void* const library = dlopen(text_of(name, ".so.", version).c_str(), RTLD_NOW | RTLD_LOCAL))
            return library;
        reasons += text_of("; ", dlerror());
    }
    fail<DeviceError>("there is no GPU to use, since ", name, " cannot be loaded", reasons);
}

void* find_symbol(void* library, const char* name) {
    if (void* const symbol = dlsym(library, name)) return symbol;
    fail<DeviceError>("the CUDA libraries are too old to have ", name);
}

#define WEFT_FIND(name, ...) reinterpret_cast<int (*)(__VA_ARGS__)>(find_symbol(library, #name)),

const Driver& driver() {
    static void* const library = open_library("libcuda", 1, 1);
    static const Driver table{WEFT_DRIVER_CALLS(WEFT_FIND)};
    return table;
}

/// The libraries of a later release do not work with the driver.
int driver_release() {
    int version = 0;
    driver().cuDriverGetVersion(&version);
    const int release = version / 1000;
    if (release < oldest_release)
        fail<DeviceError>("the driver is for CUDA ", release, ", and Weft needs ", oldest_release);
    return release;
}

const Blas& blas() {
    static void* const library = open_library("libcublas", driver_release(), oldest_release);
    static const Blas table{WEFT_BLAS_CALLS(WEFT_FIND) reinterpret_cast<const char* (*)(int)>(
        find_symbol(library, "cublasGetStatusName"))};
    return table;
}

}  // namespace

Api& api() {
    static constinit Api table{driver, blas, [](const std::string& source, int capability) {
                                   return compile_with_nvrtc(source, capability, driver_release());
                               }};
    return table;
}

std::span<const Header> kernel_headers() {
    static constexpr Header headers[] = {
#include "kernel_headers.inc"
    };
    return headers;
}

std::string compile_with_nvrtc(const std::string& source, int capability, int release, std::string* report) {
    static void* const library = open_library("libnvrtc", release, oldest_release);
    static const Nvrtc nvrtc{WEFT_NVRTC_CALLS(WEFT_FIND)};
    std::vector<const char*> names, texts;
    for (const Header& header : kernel_headers()) {
        names.push_back(header.name);
        texts.push_back(header.text);
    }
    Handle program = nullptr;
    if (nvrtc.nvrtcCreateProgram(&program, source.c_str(), "weft.cu", static_cast<int>(names.size()),
                                 texts.data(), names.data()) != 0) {
        fail<DeviceError>("NVRTC cannot create a program");
    }
    const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, nvrtc.nvrtcDestroyProgram);

    // Without contraction, fusing changes no value.
    const std::string target = text_of("--gpu-architecture=sm_", capability);
    const char* const options[] = {
        target.c_str(), "--std=c++20",        "--device-as-default-execution-space",
        "--fmad=false", "--disable-warnings", "--ptxas-options=-v"};
    const bool compiled =
        nvrtc.nvrtcCompileProgram(program, int{std::size(options)} - (report ? 0 : 1), options) == 0;

    const auto fetch = [&](auto get_size, auto get) {
        std::size_t size = 0;
        get_size(program, &size);
        std::string output(size, '\0');
        get(program, output.data());
        return output;
    };
    const std::string log = fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
    if (!compiled) fail<DeviceError>("NVRTC failed: ", log.c_str(), "\nThe source was:\n", source);
    if (report) *report = log;
    return fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
}

}  // namespace weft::detail::cuda
