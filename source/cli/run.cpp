#include "cli/commands.h"
#include "cli/device_choice.h"
#include "cli/installation.h"
#include "cli/linux/programs.h"

namespace nadir::cli {

void addRun(CLI::App &parser, const Trailing &trailing) {
    const auto device = std::make_shared<std::string>();
    CLI::App &command = *parser.add_subcommand("run", "Run a program on Nadir, with nothing else to set");
    command.prefix_command();
    addDeviceOption(command, *device);
    addHostAsGpuOption(command);
    command.footer("The program and its arguments come last, after --. Its exit status and signals are the "
                   "command's.\n\n"
                   "Examples:\n"
                   "  nadir run -- ./program --size 1000\n"
                   "  nadir run --device host -- sycl-ls\n"
                   "  nadir run --host-as-gpu -- clinfo\n"
                   "  nadir run --device 0.1 -- ./program");
    command.callback([device, &command, &trailing] {
        const std::vector<std::string> program = programOf(command, trailing);
        selectDriver(ownDriver());
        selectOpenClLibrary();
        prepareForProgram();
        selectDevice(*device);
        becomeProgram(program);
    });
}

} // namespace nadir::cli
