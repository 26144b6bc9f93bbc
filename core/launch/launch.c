/* A launch from start to end: convert, choose the device, check its limits, submit. */
#include "launch/arguments.h"
#include "launch/geometry.h"

static const cu_device *first_out_of_reach(const cu_device *device, const cu_arguments *arguments) {
  for (size_t i = 0; i < arguments->use_count; i++) {
    const cu_resource *resource = arguments->uses[i].resource;
    if (CU_USUALLY(resource->device == device)) continue;
    const cu_device *stray = cu_block_out_of_reach((const cu_block *)resource, device);
    if (stray) return stray;
  }
  return NULL;
}

static CU_COLD cu_device *refuse_devices(const char *what, const cu_device *device,
                                         const cu_device *other) {
  cu_fail(CU_ERROR_ARGUMENT,
          "%s is on %s, but an array is on %s. Copy it with a.to(device), or enable peer access",
          what, device->label, other->label);
  return NULL;
}

/* The current device, if it has one of the arrays and reaches the rest; or else the first array's
   that does. */
static CU_COLD cu_device *choose_among_devices(const cu_arguments *arguments) {
  const cu_use *uses = arguments->uses;
  cu_device *first = uses[0].resource->device, *current = cu_current_device(), *chosen = NULL;
  for (size_t i = 0; i < arguments->use_count; i++) {
    cu_device *device = uses[i].resource->device;
    if ((!chosen || device == current) && !first_out_of_reach(device, arguments)) chosen = device;
  }
  if (chosen) return chosen;
  return refuse_devices("one array", first, first_out_of_reach(first, arguments));
}

/* With tensors, it is the chosen stream's device, or else the first tensor's. */
static CU_APART CU_FLAT cu_device *choose_device_for_guests(const cu_arguments *arguments,
                                                            const cu_stream *stream) {
  const cu_guests *guests = &arguments->guests;
  const char *what = stream ? "the stream" : "one array";
  cu_device *device = cu_stream_device(stream ? stream : guests->streams[0]);
  for (size_t i = 0; i < guests->stream_count; i++) {
    const cu_device *home = cu_stream_device(guests->streams[i]);
    if (home != device && !(device->peers >> home->index & 1))
      return refuse_devices(what, device, home);
  }
  const cu_device *stray = first_out_of_reach(device, arguments);
  return stray ? refuse_devices(what, device, stray) : device;
}

/* The chosen stream's device, or else the arrays', or else the current one. */
static cu_device *choose_device(const cu_arguments *arguments, const cu_stream *stream) {
  if (CU_RARELY(stream)) {
    cu_device *device = cu_stream_device(stream);
    const cu_device *stray = first_out_of_reach(device, arguments);
    return stray ? refuse_devices("the stream", device, stray) : device;
  }
  if (CU_RARELY(!arguments->use_count)) return cu_current_device();
  const cu_use *uses = arguments->uses;
  cu_device *first = uses[0].resource->device;
  bool mixed = false;
  for (size_t i = 0; i < arguments->use_count; i++) mixed |= uses[i].resource->device != first;
  return CU_RARELY(mixed) ? choose_among_devices(arguments) : first;
}

static bool submit(cu_arguments *arguments, const cu_binding *binding, cu_stream *stream,
                   const cu_launch_request *request) {
  for (size_t i = 0; i < arguments->texture_count; i++)
    if (!cu_texture_refresh(arguments->textures[i], stream)) return false;
  for (size_t i = 0; i < binding->use_count; i++)
    if (!cu_arguments_use(arguments, binding->uses[i])) return false;
  return cu_submit_launch(stream, request, arguments->uses, arguments->use_count);
}

static CU_COLD bool submit_with_host_data(cu_arguments *arguments, const cu_binding *binding,
                                          cu_stream *stream, const cu_launch_request *request) {
  if (!cu_stream_push(stream)) return false;
  bool ok = cu_host_data_upload(arguments, binding->device) &&
            submit(arguments, binding, stream, request) && cu_host_data_copy_back(arguments);
  return cu_stream_pop(stream) && ok;
}

static CU_COLD bool refuse_count(size_t wanted, size_t count, bool over) {
  return cu_fail(CU_ERROR_ARGUMENT, "needs %s and then %zu argument%s, got %zu value%s in all",
                 over ? "a count" : "a grid, a block", wanted, wanted == 1 ? "" : "s", count,
                 count == 1 ? "" : "s");
}

static bool run(cu_arguments *arguments, const cu_kernel *kernel, const cu_value *values,
                size_t value_count, bool over) {
  size_t leading = over ? 1 : 2, wanted = kernel->entry->signature->parameter_count;
  if (value_count != leading + wanted) return refuse_count(wanted, value_count, over);
  cu_extent count, grid, block;
  bool read = over ? cu_read_extent(&values[0], "the count", 0, &count)
                   : cu_read_extent(&values[0], "the grid", 0, &grid) &&
                         cu_read_extent(&values[1], "the block", 1, &block);
  if (!read || !cu_arguments_convert(arguments, values + leading)) return false;

  bool has_guests = CU_RARELY(arguments->guests.stream_count);
  cu_device *device = has_guests ? choose_device_for_guests(arguments, kernel->settings.stream)
                                 : choose_device(arguments, kernel->settings.stream);
  cu_binding *binding = device ? cu_entry_bind_to_launch(kernel->entry, device) : NULL;
  if (!binding) return false;

  const cu_launch_settings *settings = &kernel->settings;
  cu_launch_request request;
  if ((over && !cu_cover(binding, settings, &count, &grid, &block)) ||
      !cu_shape_launch(binding, settings, &grid, &block, &request))
    return false;
  if (CU_RARELY(!request.grid[0] || !request.grid[1] || !request.grid[2])) return true;
  request.parameters = arguments->parameters;
  request.untracked = arguments->nested.bypassed || has_guests;

  cu_stream *stream = settings->stream;
  if (has_guests)
    stream = cu_guests_arrive(&arguments->guests, device, stream);
  else if (CU_USUALLY(!stream))
    stream = cu_stream_on(device);
  if (!stream) return false;
  return arguments->host_count ? submit_with_host_data(arguments, binding, stream, &request)
                               : submit(arguments, binding, stream, &request);
}

static bool launch(cu_kernel *kernel, const cu_value *values, size_t count, bool over) {
  cu_arguments arguments;
  cu_arguments_begin(&arguments, kernel->entry);
  bool ok = cu_guests_leave(&arguments.guests, run(&arguments, kernel, values, count, over));
  /* A fault is some earlier kernel's, and says whose. */
  if (!ok && cu_error_kind() != CU_ERROR_DEVICE_FAULT)
    cu_fail_within("%s: ", cu_kernel_signature(kernel));
  cu_arguments_end(&arguments);
  return ok;
}

CU_FLAT bool cu_launch(cu_kernel *kernel, const cu_value *values, size_t count) {
  return launch(kernel, values, count, false);
}

CU_FLAT bool cu_launch_over(cu_kernel *kernel, const cu_value *values, size_t count) {
  return launch(kernel, values, count, true);
}
