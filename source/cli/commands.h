// The subcommands of `nadir`. Each adds itself to the parser, runs from its callback, and fails by throwing:
// a CLI::ValidationError for a wrong argument, a CLI::RuntimeError for a status that needs no more words.
#pragma once

#include <CLI/CLI.hpp>

namespace nadir::cli {

/// What follows the first "--". The parser never sees it, as it would rewrite words such as "[a,b]".
using Trailing = std::optional<std::vector<std::string>>;

void addRun(CLI::App &parser, const Trailing &trailing);
void addInfo(CLI::App &parser);
void addTop(CLI::App &parser);
void addProfile(CLI::App &parser, const Trailing &trailing);
void addDoctor(CLI::App &parser);
void addCompile(CLI::App &parser, const Trailing &trailing);
/// The man page and the completions, which are made from the parser.
void addManual(CLI::App &parser);

/// The program that a subcommand is to run, and its arguments.
std::vector<std::string> programOf(const CLI::App &command, const Trailing &trailing);

/// In decimal, where the parser would read 010 as 8.
uint64_t readWhole(const char *option, const std::string &typed, uint64_t most = UINT64_MAX);

/// --driver, for the subcommands that work on any driver.
CLI::Option *addDriverOption(CLI::App &command, std::string &driver);
/// --device, for those that start a program.
CLI::Option *addDeviceOption(CLI::App &command, std::string &device);
/// --host-as-gpu, for those too. It sets the environment when it is parsed.
void addHostAsGpuOption(CLI::App &command);

} // namespace nadir::cli
