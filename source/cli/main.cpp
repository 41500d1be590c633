#include "cli/commands.h"

int main(int count, char **values) try {
    CLI::App parser("Tools for Nadir, a Level Zero driver.", "nadir");
    parser.footer("The exit status is 0 for success, 1 for a failure and 2 for a wrong argument.");
    nadir::cli::addCompile(parser);
    try {
        parser.parse(count, values);
    } catch (const CLI::ParseError &error) {
        return parser.exit(error) == 0 ? 0 : 2;
    }
    if (!parser.get_subcommands().empty())
        return 0;
    std::cerr << parser.help();
    return 2;
} catch (const std::exception &error) {
    std::cerr << "nadir: " << error.what() << '\n';
    return 1;
}
