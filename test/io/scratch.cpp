// Makes scratch folders, and runs the Python that the build found NumPy in.
#include "scratch.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

namespace fs = std::filesystem;

Scratch::Scratch() {
    std::string pattern = fs::temp_directory_path() / "weft-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
    folder_ = pattern;
    fs::current_path(folder_);
}

Scratch::~Scratch() {
    fs::current_path(before_);
    fs::remove_all(folder_);
}

bool numpy(const std::string& program) {
    std::string python = WEFT_TEST_PYTHON;
    std::string option = "-c";
    std::string text = "import numpy as np\n" + program;
    const std::array<char*, 4> arguments{python.data(), option.data(), text.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    return posix_spawn(&child, python.c_str(), nullptr, nullptr, arguments.data(), environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

std::string contents_of(const fs::path& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void write_file(const fs::path& path, const std::string& contents) {
    std::ofstream(path, std::ios::binary) << contents;
}

std::string npy_bytes(const std::string& dictionary, const std::string& data) {
    return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(dictionary.size() & 0xff) +
           static_cast<char>(dictionary.size() >> 8) + dictionary + data;
}

std::string safetensors_bytes(const std::string& header, const std::string& data) {
    std::string length;
    for (int byte = 0; byte < 8; ++byte) length += static_cast<char>(header.size() >> 8 * byte);
    return length + header + data;
}
