// The man page and the shells' completions. They are made from the parser, so they say what it does.

#include "base/text.h"
#include "cli/commands.h"

#include <fmt/format.h>
#include <nadir/nadir.h>

namespace nadir::cli {
namespace {

std::vector<const CLI::App *> listedCommands(const CLI::App &parser) {
    return parser.get_subcommands([](const CLI::App *command) { return !command->get_group().empty(); });
}

std::vector<const CLI::Option *> namedOptions(const CLI::App &command) {
    return command.get_options([](const CLI::Option *option) { return option->nonpositional(); });
}

std::string roff(std::string_view words) {
    std::string result = "\\&";
    for (const char c : words)
        result += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\n' ? "\n\\&" : std::string(1, c);
    return result;
}

void printSection(const CLI::App &command) {
    std::cout << roff(command.get_description()) << '\n';
    for (const CLI::Option *option : command.get_options())
        std::cout << text(
            ".TP\n.B {}\n{}\n",
            roff(option->get_name(option->get_positional(), true) + " " + option->get_type_name()),
            roff(option->get_description()));
    const std::string footer = command.get_footer();
    for (size_t start = 0, end = 0; start < footer.size(); start = end + 2) {
        end = std::min(footer.find("\n\n", start), footer.size());
        const std::string paragraph = footer.substr(start, end - start);
        std::cout << (paragraph.starts_with("Examples:") ? text(".PP\n.EX\n{}\n.EE\n", roff(paragraph))
                                                         : text(".PP\n{}\n", roff(paragraph)));
    }
}

void printManPage(const CLI::App &parser) {
    std::cout << ".TH NADIR 1 \"\" \"Nadir " NADIR_VERSION_STRING "\"\n"
                 ".SH NAME\nnadir \\- tools for a Level Zero driver\n"
                 ".SH SYNOPSIS\n.B nadir\n.IR SUBCOMMAND \" [\" OPTION \"...] [\\-\\- \" PROGRAM \" [\" "
                 "ARGUMENT ...]]\n"
                 ".SH DESCRIPTION\n";
    printSection(parser);
    std::cout << ".SH SUBCOMMANDS\n";
    for (const CLI::App *command : listedCommands(parser)) {
        std::cout << ".SS nadir " << command->get_name() << '\n';
        printSection(*command);
    }
    std::cout << ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colours off.\n"
                 ".PP\nThe driver's settings are in share/doc/nadir/docs/settings.md, beside the rest of the "
                 "manual.\n";
}

std::vector<std::string> longOptions(const CLI::App &command) {
    std::vector<std::string> words;
    for (const CLI::Option *option : namedOptions(command))
        words.push_back("--" + option->get_lnames().at(0));
    return words;
}

void printForBash(const CLI::App &parser) {
    std::vector<std::string> first = longOptions(parser);
    std::string cases;
    for (const CLI::App *command : listedCommands(parser)) {
        first.push_back(command->get_name());
        cases += text("    {}) words='{}' ;;\n", command->get_name(), fmt::join(longOptions(*command), " "));
    }
    std::cout << text(R"(_nadir() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    case ${{COMP_WORDS[1]}} in
{}    esac
    if ((COMP_CWORD == 1)); then
        words='{}'
    elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == -- ]]; then
        [[ $word == */* ]] || COMPREPLY=($(compgen -c -- "$word"))
        return 0
    elif [[ $word != -* ]]; then
        return 0
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _nadir nadir
)",
                      cases, fmt::join(first, " "));
}

void printForFish(const CLI::App &parser) {
    for (const CLI::App *command : listedCommands(parser)) {
        std::cout << text("complete -c nadir -f -n __fish_use_subcommand -a {} -d {:?}\n",
                          command->get_name(), command->get_description());
        for (const CLI::Option *option : namedOptions(*command))
            std::cout << text("complete -c nadir -n '__fish_seen_subcommand_from {}' -l {} -d {:?}\n",
                              command->get_name(), option->get_lnames().at(0), option->get_description());
    }
}

} // namespace

void addManual(CLI::App &parser) {
    parser.add_subcommand("man-page", "Print the man page")->group("")->callback([&parser] {
        printManPage(parser);
    });

    const auto shell = std::make_shared<std::string>();
    CLI::App &command = *parser.add_subcommand("completion", "Print a shell's completion script");
    command.add_option("shell", *shell, "bash, zsh or fish")
        ->required()
        ->transform(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case).description(""))
        ->type_name("");
    command.footer("Examples:\n  source <(nadir completion bash)\n  nadir completion fish | source");
    command.callback([shell, &parser] {
        if (*shell == "zsh")
            std::cout << "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n";
        (*shell == "fish" ? printForFish : printForBash)(parser);
    });
}

} // namespace nadir::cli
