namespace nadir::compiler {
ze_image_sampler_filter_flags_t softwareFiltersOf(const backend::TexelFormat &f) {
    return f.type <= ZE_IMAGE_FORMAT_TYPE_SINT ? 1 : 3;
}
} // namespace nadir::compiler
