#include "base/error.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "cli/doctor/finding.h"
#include "cli/doctor/report_file.h"
#include "cli/installation.h"
#include "cli/json.h"
#include "cli/linux/libraries.h"
#include "cli/linux/programs.h"
#include "cli/terminal.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <nadir/nadir.h>
#include <unistd.h>

namespace nadir::cli {

NLOHMANN_JSON_SERIALIZE_ENUM(Finding::Level, {{Finding::Level::Ok, "ok"},
                                              {Finding::Level::Note, "note"},
                                              {Finding::Level::Problem, "problem"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, level, subject, sentence, remedy)

namespace {

using Level = Finding::Level;

/// The word of `sentence` that contains `part`.
std::string_view wordWith(std::string_view sentence, std::string_view part) {
    for (const std::string_view word : split(sentence, " \"/:;,="))
        if (word.find(part) != std::string_view::npos)
            return word;
    return {};
}

/// The driver's sentences name the setting, the sysctl or the file that is in the way.
std::string remedyFor(std::string_view sentence) {
    if (sentence.find("seccomp") != std::string_view::npos &&
        sentence.find("set it to 2") == std::string_view::npos)
        return "docker run --cap-add PERFMON ...";
    if (const auto control = wordWith(sentence, "_paranoid"); !control.empty())
        return text("sudo sysctl {}={}", control, control.starts_with("kernel.") ? 2 : 0);
    if (const auto file = wordWith(sentence, "oa-"); file.ends_with(".xml"))
        return text("curl -fL --create-dirs -o ~/.local/share/nadir/metrics/{0} "
                    "https://gitlab.freedesktop.org/mesa/mesa/-/raw/main/src/intel/perf/{0}",
                    file);
    for (const char *prefix : {"NADIR_", "ZE_", "ZET_"})
        if (const std::string variable(wordWith(sentence, prefix));
            !os::environmentVariable(variable.c_str()).empty())
            return "unset " + variable;
    return "";
}

std::string wrapped(const std::string &words, size_t column) {
    constexpr size_t width = 79;
    std::string result;
    size_t used = column;
    for (const std::string_view word : split(words, " \n")) {
        const bool fits = result.empty() || used + 1 + word.size() <= width;
        result += result.empty() ? "" : fits ? " " : text("\n{:{}}", "", column);
        result += word;
        used = (fits ? used + 1 : column) + word.size();
    }
    return result;
}

struct DoctorOptions {
    bool asJson = false;
    bool isFull = false;
    std::string reportPath = "nadir-report.txt";
    /// With the seconds that stopping a test may take, that is under five minutes.
    unsigned seconds = 280;
};

class Examination {
public:
    explicit Examination(const DoctorOptions &options)
        : options_(options), end_(os::Clock::now() + std::chrono::seconds(options.seconds)) {
        if (options.isFull)
            file_.emplace(options.reportPath).add(text("Nadir {}\n", NADIR_VERSION_STRING));
    }

    /// Returns the number of problems.
    size_t run() {
        const Report report = [this](const Finding &finding) { add(finding); };
        examineLibraries(report);
        const bool hasOpenCl = examineOpenClLoader(end_, report);
        examineCards(report);
        const bool hasCard = std::ranges::any_of(
            findings_, [](const Finding &one) { return one.subject.find("GPU at") != std::string::npos; });
        examineSettings();

        selectDriver(ownDriver());
        const std::vector<std::string> backends = listBackends();
        if (!hasCard && !backends.empty() && std::ranges::count(backends, "host") == std::ssize(backends))
            add({Level::Note, "GPU", "No Intel or NVIDIA GPU was found, so kernels run on the CPU."});
        setenv("NADIR_CACHE_SIZE", "off", 1); // The compiler is to be tried too.
        setenv("ZET_ENABLE_METRICS", "1", 1);
        for (size_t index = 0; index < backends.size(); ++index) {
            const std::string number = std::to_string(index);
            if (os::Clock::now() >= end_) {
                add({Level::Problem, "Device " + number, "No time was left to test it.",
                     "nadir doctor --time-limit 3000"});
            } else if (testDevice(number)) {
                if (hasOpenCl)
                    examineOpenCl(number, end_, report);
                if (options_.isFull)
                    examineWithPrograms(number, end_, report);
            }
        }

        const auto problems = std::ranges::count(findings_, Level::Problem, &Finding::level);
        const std::string verdict =
            problems == 0 ? "\nNo problems.\n" : text("\n{} problem{}.\n", problems, problems > 1 ? "s" : "");
        if (file_)
            file_->add(verdict);
        if (options_.asJson)
            std::cout << dump(nlohmann::json{{"findings", findings_}}, 2) << '\n';
        else
            std::cout << verdict << (file_ ? text("The report is in {}.\n", plain(options_.reportPath)) : "");
        return problems;
    }

private:
    void add(Finding finding) {
        if (finding.remedy.empty() && finding.level != Level::Ok)
            finding.remedy = remedyFor(finding.sentence);
        findings_.push_back(finding);
        constexpr std::array styles{Style::Green, Style::Yellow, Style::Red};
        constexpr size_t column = 9;
        const std::string level = nlohmann::json(finding.level);
        const std::string words = plainLines(finding.subject + ": " + finding.sentence);
        if (file_)
            file_->add(text("{:{}}{}\n", level, column, words));
        if (options_.asJson)
            return;
        std::cout << styled(STDOUT_FILENO, styles[static_cast<size_t>(finding.level)],
                            text("{:{}}", level, column))
                  << (isTerminal(STDOUT_FILENO) ? wrapped(words, column) : words) << '\n';
        if (!finding.remedy.empty())
            std::cout << text("{:{}}$ {}\n", "", column,
                              styled(STDOUT_FILENO, Style::Bold, plain(finding.remedy)));
        std::cout.flush();
    }

    void examineSettings() {
        for (const char *variable : {"NADIR_BACKENDS", "ZE_AFFINITY_MASK", "CUDA_VISIBLE_DEVICES",
                                     "ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_ALLOWLIST"})
            if (const std::string value = os::environmentVariable(variable); !trim(value).empty())
                add({Level::Note, "Settings", text("{} is {}, and may hide devices.", variable, quote(value)),
                     text("unset {}", variable)});
        try {
            const Settings settings = Settings::read(os::environmentVariable);
            if (!settings.cacheDirectory.empty())
                os::requirePrivateDirectory(settings.cacheDirectory);
        } catch (const Error &error) {
            if (error.code() == ZE_RESULT_ERROR_UNINITIALIZED)
                add({Level::Problem, "Settings", error.what()});
            else
                add({Level::Note, "Cache", text("Kernels will be compiled on every run: {}", error.what()),
                     "export NADIR_CACHE_DIR=A_FOLDER_THAT_ONLY_YOU_CAN_WRITE"});
        }
    }

    /// Each line of the driver's log that is news.
    void addLog(const Isolated &child, Level level, const std::string &subject) {
        for (std::string_view line : split(child.diagnostics, "\n")) {
            const bool isDrivers = line.starts_with("nadir: ");
            line.remove_prefix(isDrivers ? line.find(' ') + 1 : 0);
            const auto explains = [&](const Finding &known) {
                return known.sentence == line ||
                       (known.level == Level::Problem && line.find(known.subject) != std::string_view::npos);
            };
            if (isDrivers && std::ranges::none_of(findings_, explains))
                add({level, subject, std::string(line)});
        }
        if (!child.mishap.empty())
            add({Level::Problem, subject, text("The driver {}.", child.mishap)});
    }

    /// A word for each device.
    std::vector<std::string> listBackends() {
        setenv("NADIR_LOG", "warning", 1);
        const Isolated child = isolate(
            [] {
                openLibrary(ownDriver());
                for (const Driver &driver : findDrivers())
                    for (const Device &device : driver.devices)
                        std::cout << backendOf(device) << ' ';
            },
            limitOfTest(end_));
        const std::vector<std::string_view> words = split(child.output, " ");
        addLog(child, words.empty() ? Level::Problem : Level::Note, "Start-up");
        if (words.empty() && std::ranges::count(findings_, Level::Problem, &Finding::level) == 0)
            add({Level::Problem, "Start-up", std::string(trim(child.diagnostics)),
                 "sudo apt reinstall nadir    # or unpack Nadir again"});
        return {words.begin(), words.end()};
    }

    /// Returns whether it runs kernels.
    bool testDevice(const std::string &number) {
        const auto test = [&] {
            const Report toParent = [](const Finding &finding) {
                std::cout << dump(nlohmann::json(finding)) << '\n' << std::flush;
            };
            for (const Driver &driver : findDrivers())
                for (const Device &device : driver.devices)
                    if (device.number == number)
                        examineDevice(device, toParent);
        };
        const Isolated child = [&] {
            const Progress progress("Testing device " + number);
            return isolate(test, limitOfTest(end_));
        }();
        const size_t first = findings_.size();
        for (const std::string_view line : split(child.output, "\n"))
            add(nlohmann::json::parse(line));
        addLog(child, Level::Note, "Device " + number);
        if (child.output.empty() && child.mishap.empty())
            add({Level::Problem, "Device " + number,
                 text("Its test has not run: {}", trim(child.diagnostics))});
        return findings_.at(first).level == Level::Ok && !child.timedOut;
    }

    const DoctorOptions &options_;
    const os::Deadline end_;
    std::optional<ReportFile> file_;
    std::vector<Finding> findings_;
};

} // namespace

void addDoctor(CLI::App &parser) {
    CLI::App &command =
        *parser.add_subcommand("doctor", "Say why a device is missing or limited, and test each one");
    const auto options = std::make_shared<DoctorOptions>();
    command.add_flag("--json", options->asJson, "Print JSON");
    CLI::Option *full = command.add_flag("--full", options->isFull,
                                         "Also run the samples and the kernel suite, and write a report");
    command
        .add_option("--report", options->reportPath, "The file for that report (default: nadir-report.txt)")
        ->type_name("FILE")
        ->needs(full);
    command.add_option("--time-limit", options->seconds, "Stop testing after this long (default: 280)")
        ->type_name("SECONDS")
        ->check(CLI::Range(1, 86'400));
    command.footer(
        "It runs none of the commands that it suggests. The exit status is 1 if it finds a problem.\n\n"
        "Examples:\n  nadir doctor\n  nadir doctor --full");
    command.callback([options] {
        if (Examination(*options).run() != 0)
            throw CLI::RuntimeError(1);
    });
}

} // namespace nadir::cli
