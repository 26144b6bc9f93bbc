#include "launch/arguments.h"

#include <stdlib.h>

static CU_COLD bool grow_uses(cu_arguments *arguments) {
  cu_use *uses = cu_allocate(2 * arguments->use_capacity, sizeof *uses);
  if (!uses) return false;
  memcpy(uses, arguments->uses, arguments->use_count * sizeof *uses);
  if (arguments->uses != arguments->usual_uses) free(arguments->uses);
  arguments->uses = uses;
  arguments->use_capacity *= 2;
  return true;
}

bool cu_arguments_use(cu_arguments *arguments, cu_use use) {
  if (arguments->use_count == arguments->use_capacity && !grow_uses(arguments)) return false;
  arguments->uses[arguments->use_count++] = use;
  return true;
}

static bool use_array(cu_arguments *arguments, const cu_type *pointer, const cu_array *array) {
  return cu_check_pointer(pointer, array) &&
         cu_arguments_use(arguments, cu_span_use(array->span, !pointer->element_const));
}

static bool read_array(cu_arguments *arguments, const cu_type *pointer, const cu_array *array,
                       uint64_t *address) {
  *address = array->span.address;
  return use_array(arguments, pointer, array);
}

static bool read_tensor(cu_arguments *arguments, const cu_type *pointer, const cu_value *value,
                        uint64_t *address) {
  cu_array *kept = NULL;
  return cu_guest_address(&arguments->guests, value, pointer, address, &kept) &&
         (!kept || cu_arguments_use(arguments, cu_span_use(kept->span, !pointer->element_const)));
}

static bool read_device_pointer(cu_pointer_reader *reader, const cu_type *pointer,
                                const cu_value *value, uint64_t *address) {
  cu_arguments *arguments = (cu_arguments *)reader;
  const cu_array *array = cu_value_object(value, CU_CLASS_ARRAY);
  if (array) return read_array(arguments, pointer, array, address);
  if (value->kind == CU_VALUE_TENSOR) {
    /* It may have no holder left by the time of the launch, so it is kept. */
    array = cu_guest_array(&arguments->guests, value, true);
    return array && read_array(arguments, pointer, array, address);
  }
  const char *hint = "";
  if (value->kind == CU_VALUE_NIL) hint = " (or cu.null for none)";
  if (value->kind == CU_VALUE_INTEGER || value->kind == CU_VALUE_ADDRESS)
    hint = " (or cu.pointer for an address)";
  if (value->kind == CU_VALUE_SEQUENCE || value->kind == CU_VALUE_BUFFER)
    hint = " made by cu.array";
  if (pointer->element->kind == CU_TYPE_VOID) return cu_refuse(value, "an array%s", hint);
  return cu_refuse(value, "an array of %s%s", pointer->element->name, hint);
}

static bool use_texture(cu_arguments *arguments, cu_descriptor *texture, void *bytes) {
  const cu_signature *kernel = arguments->entry->signature;
  bool fetched = texture->array->rank == 1 && kernel->fetches_1d;
  if (fetched && kernel->samples_1d)
    return cu_fail(
        CU_ERROR_ARGUMENT,
        "is a texture of rank 1, and cu cannot tell whether the kernel reads it with tex1D or "
        "tex1Dfetch. Use only one of them in a kernel, or tex2D on an array of one row");
  CUtexObject handle;
  if (!cu_texture_handle(texture, fetched, &handle) ||
      !cu_arguments_use(arguments, cu_whole_use(texture->texels, false)))
    return false;
  memcpy(bytes, &handle, sizeof handle);
  if (fetched) return cu_arguments_use(arguments, cu_span_use(texture->array->span, false));
  if (!cu_reserve(&arguments->textures, &arguments->texture_capacity, arguments->texture_count + 1,
                  sizeof(cu_descriptor *)))
    return false;
  arguments->textures[arguments->texture_count++] = texture;
  return true;
}

static bool use_descriptor(cu_pointer_reader *reader, cu_descriptor *descriptor, void *bytes) {
  cu_arguments *arguments = (cu_arguments *)reader;
  if (descriptor->texels) return use_texture(arguments, descriptor, bytes);
  memcpy(bytes, descriptor->map, sizeof descriptor->map);
  /* The parameter's type does not say which way the kernel copies. */
  return cu_arguments_use(arguments,
                          cu_span_use(descriptor->array->span, !descriptor->array->readonly));
}

void cu_arguments_begin(cu_arguments *arguments, const cu_entry *entry) {
  /* Member by member, to leave the large ones untouched. */
  arguments->nested = (cu_pointer_reader){read_device_pointer, use_descriptor, false, NULL};
  arguments->entry = entry;
  arguments->parameters = arguments->usual_parameters;
  arguments->uses = arguments->usual_uses;
  arguments->use_count = 0;
  arguments->use_capacity = CU_USUAL_PARAMETERS;
  arguments->textures = NULL;
  arguments->texture_count = arguments->texture_capacity = 0;
  arguments->host = NULL;
  arguments->host_count = arguments->host_capacity = 0;
  cu_guests_begin(&arguments->guests);
}

void cu_arguments_end(cu_arguments *arguments) {
  if (CU_RARELY(arguments->textures)) free(arguments->textures);
  if (arguments->host) cu_host_data_free(arguments);
  if (CU_RARELY(arguments->uses != arguments->usual_uses)) free(arguments->uses);
  if (CU_RARELY(arguments->parameters != arguments->usual_parameters)) free(arguments->parameters);
}

/* Without types, only an array or an address says what it is. It may be written, for all
   cu knows. */
static CU_COLD bool convert_untyped(cu_arguments *arguments, const cu_type *type,
                                    const cu_value *value, void *bytes) {
  if (cu_value_object(value, CU_CLASS_RAW))
    return cu_encode(type, value, bytes, &arguments->nested);
  uint64_t address;
  if (type->size != sizeof address ||
      !(cu_value_object(value, CU_CLASS_ARRAY) || value->kind == CU_VALUE_TENSOR ||
        cu_bare_address(value, &address)))
    return cu_fail(
        CU_ERROR_ARGUMENT,
        "takes %zu bytes, but the loaded code does not say of what type. Give the types, as "
        "in m.kernel(name, signature=\"float a, const float *x\")",
        type->size);
  cu_type any = {
      .kind = CU_TYPE_POINTER, .size = sizeof address, .element = cu_scalar_type(CU_TYPE_VOID)};
  return cu_encode(&any, value, bytes, &arguments->nested);
}

static CU_APART CU_FLAT bool convert_tensor(cu_arguments *arguments, const cu_type *pointer,
                                            const cu_value *value, void *bytes) {
  uint64_t address = 0;
  bool ok = read_tensor(arguments, pointer, value, &address);
  memcpy(bytes, &address, sizeof address);
  return ok;
}

static bool is_host_data(const cu_type *pointer, const cu_value *value) {
  if (value->kind == CU_VALUE_STRING) return pointer->element->kind == CU_TYPE_CHAR;
  if (value->kind == CU_VALUE_SEQUENCE) return pointer->element->kind != CU_TYPE_VOID;
  if (value->kind == CU_VALUE_MAP) return cu_type_has_fields(pointer->element);
  return value->kind == CU_VALUE_BUFFER || value->typed;
}

static bool convert(cu_arguments *arguments, const cu_signature *signature, size_t index,
                    const cu_type *type, const cu_value *value, void *bytes) {
  if (type->kind == CU_TYPE_POINTER) {
    const cu_array *array = cu_value_object(value, CU_CLASS_ARRAY);
    if (CU_USUALLY(array)) {
      memcpy(bytes, &array->span.address, sizeof array->span.address);
      return use_array(arguments, type, array);
    }
    if (value->kind == CU_VALUE_TENSOR) return convert_tensor(arguments, type, value, bytes);
    if (signature->typed && is_host_data(type, value))
      return cu_host_data_read(arguments, index, value);
  }
  return signature->typed ? cu_encode(type, value, bytes, &arguments->nested)
                          : convert_untyped(arguments, type, value, bytes);
}

bool cu_arguments_convert(cu_arguments *arguments, const cu_value *values) {
  const cu_entry *entry = arguments->entry;
  const cu_signature *signature = entry->signature;
  size_t count = signature->parameter_count;
  /* The driver copies each parameter from its own pointer, so they need no alignment here. */
  unsigned char *bytes = arguments->usual_bytes;
  if (CU_RARELY(count > CU_USUAL_PARAMETERS || entry->parameter_bytes > CU_USUAL_PARAMETER_BYTES)) {
    arguments->parameters = cu_allocate(1, count * sizeof(void *) + entry->parameter_bytes);
    if (!arguments->parameters) return false;
    bytes = (unsigned char *)(arguments->parameters + count);
  }
  for (size_t i = 0; i < count; i++) {
    const cu_parameter *parameter = &signature->parameters[i];
    const cu_type *type = parameter->type;
    void *place = arguments->parameters[i] = bytes;
    bytes += type->size;
    if (convert(arguments, signature, i, type, &values[i], place)) continue;
    if (!parameter->name[0]) return cu_fail_within("argument %zu ", i + 1);
    return cu_fail_within("argument %zu (%s) ", i + 1, parameter->name);
  }
  return true;
}
