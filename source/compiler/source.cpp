#include "compiler/source.h"

#include "compiler/archive.h"

#include <algorithm>

namespace nadir::compiler {
namespace {

namespace fs = std::filesystem;

constexpr auto badSource = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;

/// No device has these, whatever a front end assumes.
constexpr std::string_view absentFeatures =
    "__opencl_c_pipes __opencl_c_device_enqueue __opencl_c_ext_image_raw10_raw12 "
    "cl_khr_depth_images cl_khr_image2d_from_buffer cl_khr_mipmap_image cl_khr_mipmap_image_writes "
    "cl_khr_gl_msaa_sharing cl_intel_media_block_io cl_intel_packed_yuv cl_intel_planar_yuv";
constexpr std::string_view imageFeatures = "__IMAGE_SUPPORT__ __opencl_c_images __opencl_c_read_write_images "
                                           "__opencl_c_3d_image_writes cl_khr_3d_image_writes";

std::string directivesFor(std::string_view macro, bool isRemoved) {
    const size_t equals = macro.find('=');
    const std::string_view head = macro.substr(0, equals);
    if (macro.find_first_of("\r\n") != std::string_view::npos)
        fail(badSource, "the macro {} of {} has a line break", quote(macro), isRemoved ? "-U" : "-D");
    // The empty line is for a value that ends in a backslash.
    if (isRemoved)
        return text("#undef {}\n\n", macro);
    return text("#undef {}\n#define {} {}\n\n", head.substr(0, head.find('(')), head,
                equals != std::string_view::npos ? macro.substr(equals + 1) : "1");
}

/// The log counts lines from here, under this name. Applications may count the null that ends a string. Any
/// other null is a line break, as in Intel's driver; ocloc would drop all that follows it.
std::string named(std::string_view name, std::string_view contents) {
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (contents.starts_with(byteOrderMark))
        contents.remove_prefix(byteOrderMark.size());
    std::string result = "#line 1 \"";
    for (const unsigned char c : name)
        result += c < ' ' || c == '"' || c == '\\' || c == '?' ? text("\\{:03o}", c)
                                                               : std::string(1, static_cast<char>(c));
    result.append("\"\n").append(contents.substr(0, contents.find_last_not_of('\0') + 1));
    std::ranges::replace(result, '\0', '\n');
    return result;
}

/// For Intel's front end a header is a file of that name, in a folder of ours.
std::string checkedHeaderName(std::string_view name) {
    constexpr size_t mostBytes = 255;
    const fs::path path = fs::path(name.substr(0, mostBytes + 1)).lexically_normal();
    if (name.size() > mostBytes || !path.has_filename() || path.is_absolute() || path == "." ||
        *path.begin() == "..")
        fail(badSource,
             "a header is named {}; that must be a relative path of up to {} bytes that does not "
             "lead upwards",
             quote(name), mostBytes);
    return path;
}

void checkSize(std::string_view source, std::span<const backend::Header> headers) {
    size_t left = maxSourceBytes;
    const auto take = [&](size_t bytes) {
        if (bytes > left)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the source and its headers have over {} bytes",
                 maxSourceBytes);
        left -= bytes;
    };
    take(source.size());
    for (const backend::Header &header : headers)
        take(header.text.size());
}

/// Debug information would take a relative name to be in the folder in which the front end works.
std::string nameOfSource(const BuildFlags &flags, const fs::path &file) {
    const fs::path name = flags.sourceName.empty() ? file : fs::path(flags.sourceName);
    if (name.empty())
        return "source.cl";
    std::error_code lost;
    const fs::path whole = fs::absolute(name, lost);
    return lost || std::ranges::count(flags.known, "-g", &KnownFlag::spelling) == 0 ? name : whole;
}

std::string withLinesJoined(std::string_view source) {
    std::string joined;
    for (size_t at = 0; at < source.size(); ++at) {
        const size_t escape = source[at] == '\\' ? 1 : source.substr(at, 3) == "?\?/" ? 3 : 0;
        const size_t end = escape != 0 ? source.find_first_not_of(" \t\f\v", at + escape) : at;
        if (escape == 0 || end == std::string_view::npos || (source[end] != '\r' && source[end] != '\n'))
            joined += source[at];
        else
            at = std::min(source.find_first_not_of("\r\n", end), source.size()) - 1;
    }
    return joined;
}

} // namespace

Source Source::make(std::string_view given, const BuildFlags &flags, std::span<const backend::Header> headers,
                    const fs::path &file, bool hasImages) {
    checkSize(given, headers);
    if (!flags.obstacle.empty())
        fail(badSource, "{}", flags.obstacle);
    Source source;
    for (const std::string_view feature : split(absentFeatures, " "))
        source.text += nadir::text("#undef {}\n", feature);
    for (const std::string_view feature : split(imageFeatures, " "))
        source.text += hasImages ? "" : nadir::text("#undef {}\n", feature);
    source.text += "#line 1 \"<build flags>\"\n";
    for (const BuildFlags::Macro &macro : flags.macros)
        source.text += directivesFor(macro.text, macro.isRemoved);
    source.text += named(nameOfSource(flags, file), given);

    for (const backend::Header &header : headers)
        source.headers.emplace(checkedHeaderName(header.name), named(header.name, header.text));
    for (const auto &[name, contents] : source.headers)
        for (fs::path folder = fs::path(name).parent_path(); !folder.empty(); folder = folder.parent_path())
            if (source.headers.contains(folder))
                fail(badSource, "{} is both a header and the folder of one", quote(folder.native()));

    std::vector<fs::path> folders{file.has_parent_path() ? file.parent_path() : "."};
    folders.insert(folders.end(), flags.includeFolders.begin(), flags.includeFolders.end());
    for (const fs::path &folder : folders) {
        std::error_code lost; // The working folder may have been removed.
        if (const fs::path path = folder == "." ? fs::current_path(lost) : fs::absolute(folder, lost); !lost)
            source.folders.push_back(path);
    }

    source.options.emplace_back(flags.standard.empty() ? "-cl-std=CL1.2" : flags.standard);
    for (const KnownFlag *flag : flags.known)
        if ((flag->takers & KnownFlag::FrontEnd) != 0 &&
            std::ranges::count(source.options, flag->spelling) == 0)
            source.options.emplace_back(flag->spelling);
    return source;
}

bool Source::mayChange() const {
    // No macro can make a directive's name, so the word is there to see. A false alarm only costs time.
    const std::string joined = withLinesJoined(text);
    for (const std::string_view word :
         {"include", "import", "embed", "__DATE__", "__TIME__", "__TIMESTAMP__"})
        for (size_t at = 0; (at = joined.find(word, at)) != std::string::npos;)
            if (at += word.size(); std::isalpha(static_cast<unsigned char>(joined[at])) == 0)
                return true;
    return false;
}

template <class Archive>
void serialize(Archive &archive, Source &source) {
    archive(source.text, source.headers, source.folders, source.options);
}

template <class Archive>
void serialize(Archive &archive, CompiledSource &compiled) {
    archive(compiled.code, compiled.log, compiled.files);
}

std::string encode(const Source &source) {
    return toBytes(source);
}

std::string encode(const CompiledSource &compiled) {
    return toBytes(compiled);
}

Source decodeSource(std::string_view bytes) {
    return fromBytes<Source>(bytes);
}

CompiledSource decodeCompiledSource(std::string_view bytes) {
    return fromBytes<CompiledSource>(bytes);
}

} // namespace nadir::compiler
