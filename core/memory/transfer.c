/* A transfer is cut into pieces that go round a ring of pinned slots, so that the host copies one
   piece while the device moves another. */
#include "memory/transfer.h"

#include <string.h>

#include "memory/host_copy.h"
#include "memory/staging.h"
#include "platform/clock.h"
#include "platform/fault.h"
#include "platform/script.h"
#include "queue/progress.h"

enum {
  LARGEST_WATCHED_DOWNLOAD = 16,
  LARGEST_UPLOAD_FROM_STACK = 8 << 10,
  LARGEST_INLINE_UPLOAD = 48 << 10,
  PIECES_WANTED = 8,
  NOT_ARRIVED = 0xA7, /* a byte that is rare in small integers and round floats */
};

/* A piece that takes longer than this is behind a kernel. */
static const double POLL_SECONDS = 1e-3;
static const double WATCH_SECONDS = 30e-6;
static const double SECONDS_BETWEEN_INTERRUPT_CHECKS = 0.1;

typedef struct transfer {
  cu_span span;
  char *host;
  bool up;
  cu_device *device;
  cu_stream *stream;
  cu_staging *staging;
  size_t piece_size, piece_count;
  unsigned first_slot;
  double checked_at;
  CUresult result; /* a failure to report once the script has resumed */
} transfer;

static const char *action(const transfer *move) {
  return move->up ? "copy to the device" : "copy from the device";
}

static CUresult enqueue_whole(const cu_driver *driver, CUstream stream, void *data) {
  const transfer *move = data;
  return move->up
             ? driver->cuMemcpyHtoDAsync(move->span.address, move->host, move->span.size, stream)
             : driver->cuMemcpyDtoHAsync(move->host, move->span.address, move->span.size, stream);
}

static bool submit(transfer *move, CUresult (*enqueue)(const cu_driver *, CUstream, void *)) {
  cu_use use = cu_span_use(move->span, move->up);
  return cu_submit(move->stream, &(cu_work){enqueue, move, action(move)}, &use, 1);
}

/* ---- Pieces. The script is paused throughout, because each resume may cost it a time slice. */

static unsigned slot_of(const transfer *move, size_t piece) {
  return (move->first_slot + piece) % CU_STAGING_SLOTS;
}

static size_t size_of(const transfer *move, size_t piece) {
  size_t rest = move->span.size - piece * move->piece_size;
  return rest < move->piece_size ? rest : move->piece_size;
}

static bool give_script_a_turn(transfer *move, CUevent awaited) {
  bool go_on = cu_script_resume() && (!awaited || cu_wait_for_event(move->device, awaited));
  cu_script_pause();
  move->checked_at = cu_seconds();
  return go_on;
}

static bool await_slot(transfer *move, size_t piece) {
  unsigned slot = slot_of(move, piece);
  double start = cu_seconds();
  if (start - move->checked_at > SECONDS_BETWEEN_INTERRUPT_CHECKS &&
      !give_script_a_turn(move, NULL))
    return false;
  CUresult result;
  while ((result = cu_staging_poll(move->staging, slot)) == CUDA_ERROR_NOT_READY)
    if (cu_seconds() - start > POLL_SECONDS &&
        !give_script_a_turn(move, cu_staging_event(move->staging, slot)))
      return false;
  move->result = result;
  return result == CUDA_SUCCESS;
}

static bool send_piece(transfer *move, size_t piece) {
  const cu_driver *driver = move->device->driver;
  unsigned slot = slot_of(move, piece);
  char *pinned = cu_staging_slot(move->staging, slot);
  CUdeviceptr address = move->span.address + piece * move->piece_size;
  size_t size = size_of(move, piece);
  move->result = move->up ? driver->cuMemcpyHtoDAsync(address, pinned, size, move->stream->handle)
                          : driver->cuMemcpyDtoHAsync(pinned, address, size, move->stream->handle);
  if (move->result == CUDA_SUCCESS) move->result = cu_staging_mark(move->staging, slot);
  return move->result == CUDA_SUCCESS;
}

static bool pump_up(transfer *move) {
  for (size_t piece = 0; piece < move->piece_count; piece++) {
    if (!await_slot(move, piece)) return false;
    cu_host_copy_for_device(cu_staging_slot(move->staging, slot_of(move, piece)),
                            move->host + piece * move->piece_size, size_of(move, piece));
    if (!send_piece(move, piece)) return false;
  }
  return true;
}

static bool pump_down(transfer *move) {
  size_t sent = 0;
  for (; sent < move->piece_count && sent < CU_STAGING_SLOTS; sent++)
    if (!await_slot(move, sent) || !send_piece(move, sent)) return false;
  if (move->span.size >= CU_SMALLEST_LARGE_TRANSFER) cu_host_populate(move->host, move->span.size);
  for (size_t piece = 0; piece < move->piece_count; piece++) {
    if (!await_slot(move, piece)) return false;
    cu_host_copy(move->host + piece * move->piece_size,
                 cu_staging_slot(move->staging, slot_of(move, piece)), size_of(move, piece));
    if (sent < move->piece_count && !send_piece(move, sent++)) return false;
  }
  return true;
}

/* Each piece costs some 10 us besides its bytes, so none is smaller than it has to be. */
static void cut_into_pieces(transfer *move) {
  size_t size = move->span.size / PIECES_WANTED / CU_SMALL_SLOT * CU_SMALL_SLOT;
  if (size < CU_MEDIUM_SLOT) size = CU_MEDIUM_SLOT;
  if (size > move->staging->slot_size) size = move->staging->slot_size;
  move->piece_size = size;
  move->piece_count = (move->span.size + size - 1) / size;
  move->first_slot = move->staging->next_slot;
  move->staging->next_slot = slot_of(move, move->piece_count);
}

static bool move_in_pieces(transfer *move) {
  /* Pieces go straight to the driver. An empty job before them orders the stream after other work
     on the span, and one after them orders later work after those still in flight. */
  if (!submit(move, cu_enqueue_nothing)) return false;
  cut_into_pieces(move);
  move->checked_at = cu_seconds();
  cu_script_pause();
  bool done = move->up ? pump_up(move) : pump_down(move);
  done = cu_script_resume() && done;
  done = cu_check(move->device, move->result, action(move)) && done;
  if ((move->up || !done) && !move->device->unusable)
    done = submit(move, cu_enqueue_nothing) && done;
  return done;
}

/* ---- Whole transfers */

/* With every ring in use, the driver stages the copy itself. It would block behind a kernel, so the
   stream is drained first. */
static bool move_without_staging(transfer *move) {
  return cu_stream_sync(move->stream) && submit(move, enqueue_whole) &&
         cu_check(move->device, move->device->driver->cuStreamSynchronize(move->stream->handle),
                  action(move));
}

static bool has_arrived(const transfer *move) {
  const _Atomic unsigned char *bytes = (const _Atomic unsigned char *)move->host;
  for (size_t i = 0; i < move->span.size; i++)
    if (bytes[i] == NOT_ARRIVED) return false;
  return true;
}

/* A value shows in pinned memory some 2 us before the driver knows that its copy has ended. The
   driver still decides for one that contains the marker, or is slow to come. */
static bool download_watching(transfer *move) {
  cu_stream *stream = move->stream;
  memset(move->host, NOT_ARRIVED, move->span.size);
  cu_epoch earlier_work = cu_stream_end_epoch(stream);
  if (!submit(move, enqueue_whole)) return false;
  for (double start = cu_seconds(); !has_arrived(move);)
    if (move->device->driver->cuStreamQuery(stream->handle) != CUDA_ERROR_NOT_READY ||
        cu_seconds() - start > WATCH_SECONDS)
      return cu_stream_sync(stream);
  cu_stream_note_finished(stream, earlier_work);
  return true;
}

static bool download_to_pinned(transfer *move) {
  /* Only a real wait prints what kernels printed, or reports a fault on the CPU device. */
  if (move->span.size <= LARGEST_WATCHED_DOWNLOAD && !move->stream->has_output &&
      !move->device->driver->checker)
    return download_watching(move);
  return submit(move, enqueue_whole) && cu_stream_sync(move->stream);
}

/* One copy and one wait, with no event unless the wait is cut short. */
static bool download_one_piece(transfer *move) {
  unsigned slot = move->staging->next_slot;
  if (move->staging->in_flight[slot]) return move_in_pieces(move); /* which waits for the slot */
  transfer to_slot = *move;
  to_slot.host = cu_staging_slot(move->staging, slot);
  if (!download_to_pinned(&to_slot)) {
    cu_staging_mark(move->staging, slot);
    return false;
  }
  memcpy(move->host, to_slot.host, move->span.size);
  return true;
}

static bool move_through_staging(transfer *move) {
  size_t size = move->span.size;
  move->staging = cu_staging_take(move->device, move->stream->handle, size);
  if (!move->staging) return move_without_staging(move);
  bool done = !move->up && size <= CU_SMALL_SLOT ? download_one_piece(move) : move_in_pieces(move);
  cu_staging_give_back(move->staging);
  return done;
}

static bool host_is_ordinary(const transfer *move) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  CUresult result = move->device->driver->cuPointerGetAttributes(1, &attribute, (void *[]){&type},
                                                                 (uintptr_t)move->host);
  return result == CUDA_SUCCESS && type == 0;
}

static bool upload_from_stack(transfer *move) {
  char bytes[LARGEST_UPLOAD_FROM_STACK];
  transfer from_stack = *move;
  from_stack.host = memcpy(bytes, move->host, move->span.size);
  return submit(&from_stack, enqueue_whole);
}

static bool move_whole(transfer *move) {
  /* Such a graph would replay from memory that has long been reused. */
  if (move->stream->shared && cu_stream_is_capturing(move->stream))
    return cu_fail(CU_ERROR_GENERAL,
                   "cannot %s while another library records a graph on its stream", action(move));
  /* The driver puts a little ordinary memory straight into the stream, and does not wait. Pinned
     memory it would read later, when the caller may have changed it; CUDA allows that for any
     memory that the device can read in place. */
  bool copied_at_once = move->up && !move->device->shares_page_tables;
  if (copied_at_once && move->span.size <= LARGEST_UPLOAD_FROM_STACK)
    return upload_from_stack(move);
  if (copied_at_once && move->span.size <= LARGEST_INLINE_UPLOAD && host_is_ordinary(move))
    return submit(move, enqueue_whole);
  cu_retain(move->span.block);
  cu_retain(move->stream);
  bool done = move_through_staging(move);
  cu_release(move->stream);
  cu_release(move->span.block);
  return done;
}

static bool start(cu_span span, char *host, bool up) {
  cu_device *device = span.block->resource.device;
  transfer move = {span, host, up, device, .stream = cu_stream_on(device)};
  cu_visit visit;
  if (!move.stream || !cu_device_enter(device, &visit)) return false;
  bool done = move_whole(&move);
  cu_device_leave(&visit);
  return done;
}

bool cu_transfer_up(cu_span to, const void *from) { return start(to, (char *)from, true); }

bool cu_transfer_down(void *to, cu_span from) { return start(from, to, false); }
