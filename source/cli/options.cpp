// What several subcommands read from their arguments.

#include "base/text.h"
#include "cli/commands.h"

namespace nadir::cli {

std::vector<std::string> programOf(const CLI::App &command, const Trailing &trailing) {
    std::vector<std::string> program = command.remaining();
    if (!program.empty() && program[0].starts_with('-'))
        throw CLI::ValidationError(text("{} is not an option", quote(program[0])));
    if (trailing && !program.empty())
        program.emplace_back("--");
    if (trailing)
        program.insert(program.end(), trailing->begin(), trailing->end());
    if (program.empty())
        throw CLI::ValidationError("name the program to run, after --");
    return program;
}

CLI::Option *addDriverOption(CLI::App &command, std::string &driver) {
    return command
        .add_option("--driver", driver, "Another driver's library, or \"system\" for what other programs get")
        ->type_name("FILE");
}

CLI::Option *addDeviceOption(CLI::App &command, std::string &device) {
    return command
        .add_option("-d,--device", device,
                    "A number from nadir info, a part of a name, or host, intel or nvidia")
        ->type_name("D");
}

void addHostAsGpuOption(CLI::App &command) {
    command.add_flag_callback(
        "--host-as-gpu", [] { setenv("NADIR_HOST_AS_GPU", "1", 1); },
        "Offer the host to OpenCL programs that ask only for GPUs");
}

uint64_t readWhole(const char *option, const std::string &typed, uint64_t most) {
    const auto number = parseNumber<uint64_t>(typed);
    if (!number || *number > most)
        throw CLI::ValidationError(option, text("{} is not a whole number{}", quote(typed),
                                                most < UINT64_MAX ? text(" up to {}", most) : ""));
    return *number;
}

} // namespace nadir::cli
