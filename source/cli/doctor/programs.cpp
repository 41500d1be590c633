// The full check: the samples and the kernel suite, each of which checks its own results.

#include "cli/linux/programs.h"
#include "base/text.h"
#include "cli/device_choice.h"
#include "cli/doctor/finding.h"
#include "cli/installation.h"

#include <fmt/format.h>

namespace nadir::cli {
namespace {

/// The end of what a program has said of its failure. Its standard output may have serial numbers.
std::string lastWords(const Isolated &child) {
    constexpr size_t mostLines = 6;
    const std::vector<std::string_view> lines = split(child.diagnostics, "\n");
    return text("{}", fmt::join(std::span(lines).last(std::min(lines.size(), mostLines)), "\n"));
}

} // namespace

void examineWithPrograms(const std::string &number, os::Deadline end, const Report &report) {
    const std::string subject = "Device " + number;
    for (const std::string_view name : split(NADIR_CHECKING_PROGRAMS, " ")) {
        std::vector<std::string> program{privateFolder() / "samples" / name};
        if (name == "nadir_suite")
            program.emplace_back("--small");
        const Isolated child = isolate(
            [&] {
                prepareForProgram();
                selectDevice(number);
                becomeProgram(program);
            },
            limitOfTest(end));
        if (child.mishap.empty() && child.status == 0) {
            report({Finding::Level::Ok, subject, text("{} passes", name)});
            continue;
        }
        report({Finding::Level::Problem, subject,
                std::string(trim(text("{} {}. {}", name, child.mishap.empty() ? "failed" : child.mishap,
                                      lastWords(child))))});
        // Each further program would wait as long.
        if (child.timedOut)
            return;
    }
}

} // namespace nadir::cli
