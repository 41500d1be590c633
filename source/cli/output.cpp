#include "cli/output.h"

#include "base/error.h"

#include <cstring>
#include <filesystem>
#include <iostream>

namespace nadir::cli {
namespace {

[[noreturn]] void failToWrite(std::string_view name) {
    fail(ZE_RESULT_ERROR_UNKNOWN, "cannot write {}: {}", name, std::strerror(errno));
}

} // namespace

void flush(std::ostream &stream, std::string_view name) {
    if (!stream.flush())
        failToWrite(name);
}

void Output::probe(const std::string &path) {
    std::error_code ignored;
    const auto before = std::filesystem::symlink_status(path, ignored);
    // Opening a pipe would end it for its reader.
    if (!is_fifo(before) && !std::ofstream(path, std::ios::app))
        failToWrite(quote(path));
    if (!exists(before))
        std::filesystem::remove(path, ignored);
}

Output::Output(const std::string &path) : path_(path) {
    if (path == "-")
        return;
    file_.open(path, std::ios::binary);
    if (!file_)
        failToWrite(quote(path));
}

std::ostream &Output::stream() {
    return path_ == "-" ? std::cout : file_;
}

void Output::finish() {
    flush(stream(), quote(path_));
}

} // namespace nadir::cli
