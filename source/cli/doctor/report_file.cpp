#include "cli/doctor/report_file.h"

#include "base/error.h"
#include "cli/installation.h"

#include <boost/algorithm/string/replace.hpp>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <regex>

namespace nadir::cli {
namespace {

std::string withoutPrivateNames(const std::string &lines) {
    // The length is bounded, as std::regex takes stack for each character that it matches.
    static const std::regex path(
        R"((^|[\s"'(=:,])/(?!(dev|etc|lib|lib64|proc|sys|usr)\b|/)[^\s"',:;)]{1,4096})");
    static const std::regex uuid("(GPU|MIG)-[0-9a-f-]{4,36}", std::regex::icase);
    return std::regex_replace(std::regex_replace(lines, path, "$1<path>"), uuid, "<uuid>");
}

} // namespace

ReportFile::ReportFile(const std::filesystem::path &path) : path_(path), file_(path) {
    add("");
    knownPaths_.push_back(privateFolder());
    for (char **variable = environ; *variable != nullptr; ++variable)
        for (const std::string_view word : split(*variable, "=:,"))
            if (word.starts_with('/'))
                knownPaths_.emplace_back(word);
    std::erase_if(knownPaths_, [](const std::string &known) { return known.find(' ') == std::string::npos; });
    std::ranges::sort(knownPaths_, std::greater(), &std::string::size);
}

void ReportFile::add(std::string lines) {
    for (const std::string &known : knownPaths_)
        boost::replace_all(lines, known, "/private");
    if (!(file_ << withoutPrivateNames(lines) << std::flush))
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "cannot write {}: {}", quote(path_.native()),
             std::strerror(errno));
}

} // namespace nadir::cli
