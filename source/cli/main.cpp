#include "base/text.h"
#include "cli/commands.h"
#include "cli/linux/programs.h"
#include "cli/output.h"
#include "cli/terminal.h"

#include <nadir/nadir.h>

namespace nadir::cli {
namespace {

constexpr int wrongArgument = 2;

struct Help final : CLI::Formatter {
    std::string make_usage(const CLI::App *command, std::string name) const override {
        const std::string usage = Formatter::make_usage(command, std::move(name));
        return command->get_prefix_command() ? text("{} -- PROGRAM [ARGUMENT...]\n", trim(usage)) : usage;
    }
    std::string make_option_opts(const CLI::Option *option) const override {
        return text(" {}{}", option->get_type_name(), option->get_required() ? " (needed)" : "");
    }
};

std::string explain(const CLI::App &parser, const CLI::ParseError &error) {
    // The parser would first complain of what the mistyped option was meant to give.
    const std::vector<std::string> strays = parser.remaining(true);
    const std::vector<CLI::App *> chosen = parser.get_subcommands();
    if (strays.empty() || (!chosen.empty() && chosen[0]->get_prefix_command()))
        return plain(error.what());
    return text("{} is not {}", quote(strays[0]),
                strays[0].starts_with('-') ? "an option"
                : chosen.empty()           ? "a subcommand"
                                           : "expected");
}

int parseAndRun(std::vector<std::string> arguments) {
    Trailing trailing;
    if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
        trailing.emplace(dashes + 1, arguments.end());
        arguments.erase(dashes, arguments.end());
    }

    CLI::App parser("Runs, watches and profiles programs on Nadir, a Level Zero driver.", "nadir");
    parser.formatter(std::make_shared<Help>());
    parser.ignore_case()->require_subcommand(0, 1);
    parser.set_version_flag("-V,--version", "nadir " NADIR_VERSION_STRING);
    addRun(parser, trailing);
    addInfo(parser);
    addTop(parser);
    addProfile(parser, trailing);
    addDoctor(parser);
    addCompile(parser, trailing);
    addManual(parser);
    parser.footer("Examples:\n"
                  "  nadir doctor\n"
                  "  nadir run -- ./program --size 1000\n"
                  "  nadir top --help\n\n"
                  "The exit status is 0 for success, 1 for a failure and 2 for a wrong argument.\n"
                  "run and profile end as their program does; 126 if it cannot run, 127 if it is not found.");
    try {
        // Where they are of no use, the parser is to say so.
        if (const std::string first = arguments.empty() ? "" : lowercase(arguments[0]);
            trailing && first != "run" && first != "profile" && first != "compile")
            arguments.insert(arguments.end(), trailing->begin(), trailing->end());
        std::ranges::reverse(arguments);
        parser.parse(arguments);
    } catch (const CLI::RuntimeError &ending) {
        return ending.get_exit_code();
    } catch (const CLI::ParseError &error) {
        if (error.get_exit_code() == 0)
            return parser.exit(error);
        const std::vector<CLI::App *> chosen = parser.get_subcommands();
        std::cerr << text("nadir: {}\nTry: nadir {}--help\n", explain(parser, error),
                          chosen.empty() ? "" : chosen[0]->get_name() + " ");
        return wrongArgument;
    }
    if (!parser.get_subcommands().empty())
        return 0;
    std::cerr << parser.help();
    return wrongArgument;
}

} // namespace

} // namespace nadir::cli

int main(int count, char **values) try {
    const int status = nadir::cli::parseAndRun({values + 1, values + count});
    nadir::cli::flush(std::cout, "the standard output");
    return status;
} catch (const nadir::cli::CannotStart &failure) {
    std::cerr << "nadir: " << failure.what() << '\n';
    return failure.status;
} catch (const std::exception &error) {
    std::cerr << "nadir: " << nadir::cli::plainLines(error.what()) << '\n';
    return 1;
}
