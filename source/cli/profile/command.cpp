#include "base/error.h"
#include "cli/commands.h"
#include "cli/device_choice.h"
#include "cli/installation.h"
#include "cli/linux/programs.h"
#include "cli/output.h"
#include "cli/profile/journals.h"
#include "cli/terminal.h"
#include "os_interface/files.h"
#include "os_interface/process.h"
#include "profiler/records.h"

#include <unistd.h>

namespace nadir::cli {
namespace {

struct Profiling {
    std::string driver;
    std::string device;
    std::string timeline;
    std::string json;
    std::string counters = profiler::usualCounters;
    std::string rate = "250";
    std::string rows = "10";
    bool noTimeline = false;
};

/// The profiler stands in front of one library.
std::string findOneDriver(const std::string &option) {
    if (std::string driver = chooseDriver(option); !driver.empty())
        return driver;
    const std::string named = os::environmentVariable(driversVariable);
    const std::vector<std::string_view> drivers = split(named, ",");
    if (drivers.size() > 1)
        throw CLI::ValidationError(
            text("{} names several drivers; choose one with --driver", driversVariable));
    return std::string(drivers.empty() ? driverName : drivers[0]);
}

void interpose(const Profiling &options, const std::filesystem::path &folder) {
    const uint64_t rate = readWhole("--rate", options.rate, 100'000);
    const std::string driver = findOneDriver(options.driver);
    selectDriver(driver);
    // Nadir's OpenCL needs Nadir's extensions.
    if (std::error_code absent; std::filesystem::equivalent(driver, ownDriver(), absent))
        selectOpenClLibrary();
    prepareForProgram();
    selectDevice(options.device);
    selectDriver(privateFolder() / profiler::libraryName);
    // A loader that intercepts would otherwise call the tables that the driver's handles point to.
    setenv("ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0", 1);
    setenv(profiler::driverVariable, driver.c_str(), 1);
    setenv(profiler::folderVariable, folder.c_str(), 1);
    setenv(profiler::periodVariable, rate != 0 ? std::to_string(std::nano::den / rate).c_str() : "", 1);
    const std::string counters = lowercase(trim(options.counters));
    setenv(profiler::countersVariable, counters == "none" || counters == "off" ? "" : counters.c_str(), 1);
}

/// A file that cannot be written is to be known before the program runs, and is not to be emptied until then.
void requireWritable(const std::string &path, const std::vector<std::string> &program) {
    using std::filesystem::perms;
    std::error_code absent;
    // Where its file is forgotten, an option takes the next word.
    const auto status = std::filesystem::status(path, absent);
    if ((path.size() > 1 && path[0] == '-') ||
        (is_regular_file(status) && (status.permissions() & perms::owner_exec) != perms::none))
        throw CLI::ValidationError(
            text("--json and --output take a file to write, and {} is an option or a program", quote(path)));
    if (std::ranges::any_of(program, [&](const std::string &word) {
            return std::filesystem::equivalent(word, path, absent);
        }))
        throw CLI::ValidationError(text("{} is an output, and also a file of the program's", quote(path)));
    if (!path.empty() && path != "-")
        Output::probe(path);
}

/// Returns a status of waitpid().
int profile(Profiling options, const std::vector<std::string> &program) {
    if (!os::environmentVariable(profiler::folderVariable).empty())
        throw CLI::ValidationError("this is already running under nadir profile");
    const uint64_t rows = readWhole("--rows", options.rows);
    const bool isNamed = !options.timeline.empty();
    if (!isNamed && !options.noTimeline)
        options.timeline = text("nadir-{}.trace.json", getpid());
    if (isNamed && std::filesystem::weakly_canonical(options.timeline) ==
                       std::filesystem::weakly_canonical(options.json))
        throw CLI::ValidationError("--output and --json name the same file");
    requireWritable(options.timeline, program);
    requireWritable(options.json, program);
    std::optional<os::WorkFolder> folder(std::in_place);
    interpose(options, folder->path());
    const int64_t start = os::rawMonotonicTime().count();
    const int status = superviseProgram(program);

    std::optional<Output> output;
    if (isNamed || (!options.noTimeline && !os::listFiles(folder->path()).empty()))
        output.emplace(options.timeline);
    const Json summary = [&] {
        const Progress progress("Reading the profile");
        std::optional<Timeline> timeline;
        if (output)
            timeline.emplace(output->stream(), start);
        return toJson(readJournals(folder->path(), timeline ? &*timeline : nullptr));
    }();
    // The files come first: the reader of a pipe may be gone.
    folder.reset();
    if (output)
        output->finish();
    if (!options.json.empty()) {
        Output json(options.json);
        json.stream() << dump(summary, 2) << '\n';
        json.finish();
    }
    std::cerr << toReport(summary, rows != 0 ? rows : SIZE_MAX);
    if (output)
        std::cerr << text("\nThe timeline is {}; https://ui.perfetto.dev opens it.\n",
                          plain(options.timeline));
    return status;
}

} // namespace

void addProfile(CLI::App &parser, const Trailing &trailing) {
    const auto options = std::make_shared<Profiling>();
    CLI::App &command =
        *parser.add_subcommand("profile", "Run a program, and say where its kernels spend their time");
    command.prefix_command();
    addDeviceOption(command, options->device);
    addHostAsGpuOption(command);
    CLI::Option *output =
        command.add_option("-o,--output", options->timeline, "The timeline (nadir-PID.trace.json)")
            ->type_name("FILE");
    command.add_flag("--no-timeline", options->noTimeline, "Write no timeline")->excludes(output);
    command
        .add_option("--json", options->json, "Also write the whole report as JSON; - is the standard output")
        ->type_name("FILE");
    command.add_option("--rate", options->rate, "IP samples a second; 0 for none (250)")->type_name("HZ");
    command.add_option("--counters", options->counters, "A metric group, or none (the device's usual one)")
        ->type_name("GROUP");
    command.add_option("--rows", options->rows, "The rows of each table; 0 for all (10)")->type_name("N");
    addDriverOption(command, options->driver)->excludes("--device");
    command.footer(
        "The program and its arguments come last, after --. The report goes to the standard error.\n\n"
        "Examples:\n"
        "  nadir profile -- ./program --size 1000\n"
        "  nadir profile --json report.json -o timeline.json -- mpirun -n 4 ./program");
    command.callback([options, &command, &trailing] {
        throw CLI::RuntimeError(endLike(profile(*options, programOf(command, trailing))));
    });
}

} // namespace nadir::cli
