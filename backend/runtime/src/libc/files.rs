//! Linux's streams. Nothing is buffered but the one byte that `ungetc` puts back.

use spillc_ir::{Arch, Const, ConstKind, Module, Type};

use super::stdio::{EOF, STANDARD, standard_stream};
use super::system::{Call, syscall};
use crate::catalog::Ty::{Bits, Int, Long, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty, external, nulls};
use crate::code::{F, V, call};

const STREAMS: &str = "__spillc_standard_streams";
const TEMPORARY_NAME: &str = "__spillc_temporary_name";

/// A stream is its file descriptor, then these bytes.
const DESCRIPTOR: Ty = Bits(32);
const AT_END: u32 = 4;
const HAS_FAILED: u32 = 5;
const HAS_PUSHED: u32 = 6;
const PUSHED: u32 = 7;
const STREAM_SIZE: u32 = 8;

const O_WRONLY: u32 = 0o1;
const O_RDWR: u32 = 0o2;
const O_CREAT: u32 = 0o100;
const O_EXCL: u32 = 0o200;
const O_TRUNC: u32 = 0o1000;
const O_APPEND: u32 = 0o2000;
const SEEK_CUR: u32 = 1;

fn standard<const INDEX: u32>(module: &mut Module, _: Arch) -> Const {
    let table = external(module, STREAMS);
    let (base, indices) = (module.address_of(table), [module.int(Type::I32, (INDEX * STREAM_SIZE).into())].into());
    module.constant(Type::PTR, ConstKind::Gep { source: Type::I8, base, indices, flags: Default::default() })
}

pub fn add(catalog: &mut Catalog) {
    catalog.variable(STREAMS, |module, _| {
        let (ty, words) = (module.types.array(Type::I32, 6), [0, 0, 1, 0, 2, 0].map(|it| module.int(Type::I32, it)));
        module.constant(ty, ConstKind::Aggregate(words.into()))
    });
    for (name, initializer) in STANDARD.into_iter().zip([standard::<0>, standard::<1>, standard::<2>]) {
        catalog.variable(name, initializer);
    }
    catalog.function("fileno", Int, [Ptr], |f, [stream]| f.ret(stream.load(DESCRIPTOR)));
    for (name, flag) in [("feof", AT_END), ("ferror", HAS_FAILED)] {
        catalog.function(name, Int, [Ptr], move |f, [stream]| f.ret((stream + flag).byte().to(Int)));
    }
    catalog.function("clearerr", Void, [Ptr], |f, [stream]| (stream + AT_END).store(f.int(Bits(16), 0)));
    catalog.function("perror", Void, [Ptr], |f, [text]| {
        let (text, number) = (text.ne(0).select(text, f.string("")), f.address("errno").load(Int));
        let separator = text.byte().ne(0).select(f.string(": "), f.string(""));
        call!(f, "fprintf", standard_stream(f, 2), f.string("%s%serror %d\n"), text, separator, number);
    });
    add_transfers(catalog);
    add_opening(catalog);
    add_seeking(catalog);
}

/// Goes on from `done` bytes until all the items have moved, or `system` moves nothing.
fn transfer<'a>(f: F<'a>, system: &str, [bytes, size, count, stream]: [V<'a>; 4], done: V<'a>) {
    let (total, done) = (size * count, f.var(done));
    f.repeat(|_| {
        f.ret_if(done.eq(total), count);
        let moved = call!(f, system, stream.load(DESCRIPTOR), bytes + done, total - done);
        f.when(moved.signed_le(0), || {
            moved.eq(0).select(stream + AT_END, stream + HAS_FAILED).store_byte(1);
            f.ret(done / size);
        });
        done.step(moved);
    });
}

fn add_transfers(catalog: &mut Catalog) {
    catalog.function("fwrite", Size, [Ptr, Size, Size, Ptr], |f, args @ [_, size, count, _]| {
        f.ret_if((size * count).eq(0), 0);
        transfer(f, "write", args, size.like(0));
    });
    catalog.function("fread", Size, [Ptr, Size, Size, Ptr], |f, args @ [bytes, size, count, stream]| {
        f.ret_if((size * count).eq(0), 0);
        let pushed = (stream + HAS_PUSHED).byte();
        f.when(pushed.ne(0), || bytes.store((stream + PUSHED).byte()));
        (stream + HAS_PUSHED).store_byte(0);
        transfer(f, "read", args, pushed.to(Size));
    });
    catalog.function("fputc", Int, [Int, Ptr], |f, [c, stream]| {
        let byte = f.buffer(1);
        byte.store_byte(c);
        f.ret(call!(f, "fwrite", byte, 1, 1, stream).eq(1).select(c & 0xff, EOF));
    });
    catalog.function("fgetc", Int, [Ptr], |f, [stream]| {
        let byte = f.buffer(1);
        f.ret_if(call!(f, "fread", byte, 1, 1, stream).ne(1), EOF);
        f.ret(byte.byte().to(Int));
    });
    catalog.synonym("getc", "fgetc");
    catalog.function("getchar", Int, [], |f, []| f.ret(call!(f, "fgetc", standard_stream(f, 0))));
    catalog.function("ungetc", Int, [Int, Ptr], |f, [c, stream]| {
        f.ret_if(c.eq(EOF) | (stream + HAS_PUSHED).byte().ne(0), EOF);
        (stream + PUSHED).store(c.to(BYTE));
        (stream + HAS_PUSHED).store_byte(1);
        (stream + AT_END).store_byte(0);
        f.ret(c & 0xff);
    });
    catalog.function("fgets", Ptr, [Ptr, Int, Ptr], |f, [line, size, stream]| {
        f.ret_if(size.signed_le(0), 0);
        let (cursor, last) = (f.var(line), line + (size - 1).to(Size));
        f.repeat(|done| {
            done.leave_if(cursor.eq(last));
            let c = call!(f, "fgetc", stream);
            f.ret_if(c.eq(EOF) & cursor.eq(line), 0);
            done.leave_if(c.eq(EOF));
            cursor.step(1).store(c.to(BYTE));
            done.leave_if(c.eq(b'\n'));
        });
        cursor.store_byte(0);
        f.ret(line);
    });
}

fn add_opening(catalog: &mut Catalog) {
    catalog.function("freopen", Ptr, [Ptr, Ptr, Ptr], |f, [path, mode, stream]| {
        let has = |letter: u8| call!(f, "strchr", mode, letter).ne(0);
        let (reads, int) = (mode.byte().eq(b'r'), |flags: u32| f.int(Int, flags));
        let access = has(b'+').select(int(O_RDWR), reads.select(int(0), O_WRONLY));
        let making = mode.byte().eq(b'a').select(int(O_CREAT | O_APPEND), O_CREAT | O_TRUNC);
        // Closing first lets a standard stream keep its descriptor.
        f.when(stream.load(DESCRIPTOR).signed_ge(0), || _ = call!(f, "close", stream.load(DESCRIPTOR)));
        let flags = access | reads.select(int(0), making | has(b'x').select(int(O_EXCL), 0));
        stream.store(call!(f, "open", path, flags, 0o666));
        (stream + AT_END).store(f.int(Bits(32), 0));
        f.ret(stream.load(DESCRIPTOR).is_negative().select(f.null(), stream));
    });
    catalog.function("fopen", Ptr, [Ptr, Ptr], |f, [path, mode]| {
        let stream = call!(f, "malloc", STREAM_SIZE);
        f.ret_if(stream.eq(0), 0);
        stream.store(f.int(DESCRIPTOR, -1));
        f.ret_if(call!(f, "freopen", path, mode, stream).ne(0), stream);
        call!(f, "free", stream);
        f.ret(0);
    });
    catalog.function("fclose", Int, [Ptr], |f, [stream]| {
        let result = call!(f, "close", stream.load(DESCRIPTOR));
        stream.store(f.int(DESCRIPTOR, -1));
        f.when(stream.since(f.address(STREAMS)).ge(3 * STREAM_SIZE), || _ = call!(f, "free", stream));
        f.ret(result);
    });
    catalog.synonym("remove", "unlink");
    // A count, then room for a name.
    catalog.variable(TEMPORARY_NAME, nulls::<6>);
    catalog.function("tmpnam", Ptr, [Ptr], |f, [given]| {
        const L_TMPNAM: u32 = 20;
        let count = f.address(TEMPORARY_NAME);
        let name = given.ne(0).select(given, count + 4);
        f.repeat(|_| {
            count.store(count.load(Int) + 1);
            let process = syscall(f, Call::GetPid, &[]).to(Int);
            call!(f, "snprintf", name, L_TMPNAM, f.string("/tmp/%x-%x"), process, count.load(Int));
            f.ret_if(call!(f, "access", name, 0).ne(0), name);
        });
    });
}

fn add_seeking(catalog: &mut Catalog) {
    fn unread(stream: V<'_>) -> V<'_> {
        (stream + HAS_PUSHED).byte().to(Long)
    }
    catalog.function("fseek", Int, [Ptr, Long, Int], |f, [stream, offset, whence]| {
        let offset = whence.eq(SEEK_CUR).select(offset - unread(stream), offset);
        f.ret_if(call!(f, "lseek", stream.load(DESCRIPTOR), offset, whence).is_negative(), -1);
        [AT_END, HAS_PUSHED].into_iter().for_each(|flag| (stream + flag).store_byte(0));
        f.ret(0);
    });
    catalog.function("ftell", Long, [Ptr], |f, [stream]| {
        let position = call!(f, "lseek", stream.load(DESCRIPTOR), 0, SEEK_CUR);
        f.ret(position.is_negative().select(position, position - unread(stream)));
    });
    catalog.function("rewind", Void, [Ptr], |f, [stream]| {
        call!(f, "fseek", stream, 0, 0);
        call!(f, "clearerr", stream);
    });
}
