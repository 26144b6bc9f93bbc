/* A fatbin is a list of cubins and PTX for several architectures, each of which may
   be compressed. */
#include "compile/code.h"
#include "compile/files.h"
#include "compile/reader.h"
#include "platform/library.h"

enum { MEMBER_PTX = 1, MEMBER_CUBIN = 2 };
enum {
  PACKED_BY_LZ4 = 0x2000,
  PACKED_BY_ZSTD = 0x8000,
  ARCH_SPECIFIC = 0x100000,
  FAMILY_SPECIFIC = 0x200000
};

typedef struct file_header {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
} file_header;

typedef struct member_header {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, unread[2], arch, name_offset, name_size;
  uint64_t flags, reserved, unpacked_size;
} member_header;

typedef struct member {
  member_header header;
  cu_arch arch;
  cu_bytes data;
} member;

static bool refuse(const char *problem) {
  return cu_fail(CU_ERROR_COMPILE, "the fatbin is damaged or cut short: %s", problem);
}

static bool import_function(const char *path, const char *name, void *function) {
  const cu_import imports[] = {{name, 0}, {0}};
  void *library = cu_library_open(path);
  return (library && cu_library_import(library, "", "", imports, function)) ||
         cu_fail_within("the fatbin is compressed; install the library for that, or make it with "
                        "nvcc's --no-compress: ");
}

static bool unpack(cu_arena *arena, const member *chosen, cu_bytes *code) {
  const member_header *header = &chosen->header;
  if (!(header->flags & (PACKED_BY_LZ4 | PACKED_BY_ZSTD))) {
    *code = cu_copy_bytes(arena, chosen->data);
    return cu_arena_check(arena);
  }
  size_t packed = header->packed_size, size = header->unpacked_size, written;
  if (packed > chosen->data.size || size > CU_MAX_CODE_BYTES) return refuse("a size is wrong");
  char *out = cu_arena_new(arena, size + 1, 1);
  if (!out) return false;
  if (header->flags & PACKED_BY_ZSTD) {
    size_t (*zstd)(void *out, size_t capacity, const void *in, size_t size) = NULL;
    if (!import_function("libzstd.so.1", "ZSTD_decompress", &zstd) || !zstd) return false;
    written = zstd(out, size, chosen->data.data, packed);
  } else {
    int (*lz4)(const char *in, char *out, int size, int capacity) = NULL;
    if (!import_function("liblz4.so.1", "LZ4_decompress_safe", &lz4) || !lz4) return false;
    written = (size_t)lz4(chosen->data.data, out, (int)packed, (int)size);
  }
  *code = (cu_bytes){out, size};
  return written == size || refuse("a member does not decompress");
}

static bool read_member(cu_reader *reader, member *next) {
  member_header *header = &next->header;
  cu_read_into(reader, header, sizeof *header);
  cu_read_bytes(reader, (uint64_t)header->header_size - sizeof *header);
  next->data = cu_read_bytes(reader, header->size);
  next->arch = (cu_arch){.number = (int)(header->arch & 0xffff),
                         .suffix = header->flags & ARCH_SPECIFIC     ? 'a'
                                   : header->flags & FAMILY_SPECIFIC ? 'f'
                                                                     : 0,
                         .is_virtual = header->kind != MEMBER_CUBIN};
  return !reader->failed || refuse("a member lies past its end");
}

static void keep_better(member *best, const member *next, const cu_arch *device) {
  if (device && !(next->arch.is_virtual ? cu_ptx_runs_on : cu_cubin_runs_on)(next->arch, *device))
    return;
  if (next->arch.number > best->arch.number ||
      (next->arch.number == best->arch.number && next->arch.suffix))
    *best = *next;
}

bool cu_read_fatbin(cu_arena *arena, cu_bytes fatbin, const cu_arch *device, cu_bytes *cubin,
                    cu_bytes *ptx, const char **contents) {
  cu_reader reader = {fatbin, false};
  file_header header;
  cu_read_into(&reader, &header, sizeof header);
  cu_read_bytes(&reader, (uint64_t)header.header_size - sizeof header);
  cu_reader members = {cu_read_bytes(&reader, header.size), false};
  if (reader.failed) return refuse("it is smaller than its header says");

  member best_cubin = {0}, best_ptx = {0}, next;
  cu_text names = {0};
  while (cu_reader_has_more(&members) && read_member(&members, &next)) {
    if (next.header.kind != MEMBER_PTX && next.header.kind != MEMBER_CUBIN) continue;
    cu_text_add(&names, "%s%s", names.length ? ", " : "", cu_arch_name(arena, next.arch));
    keep_better(next.arch.is_virtual ? &best_ptx : &best_cubin, &next, device);
  }
  if (!names.length) cu_text_add(&names, "neither cubins nor PTX");
  *contents = cu_arena_finish(arena, &names);
  return !members.failed && unpack(arena, &best_cubin, cubin) && unpack(arena, &best_ptx, ptx);
}
