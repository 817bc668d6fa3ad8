// Written by larva, and replaced by each build. It runs the module beside it: `node` does so at once, and a page calls
// `larva.start`. It is both a script and a module, so it imports nothing at the top.
"use strict";

(() => {
  const MODULE = "@MODULE@";
  // An engine's own stack holds only some thousands of frames.
  const NODE_STACK_MEGABYTES = 256;
  // Another may need other flags than `startInNode` sets, and crash without them.
  const TRIED_NODES = [18, 20, 22, 24, 26];

  /**
   * Runs a module to its end. It goes to another thread as text, so it uses nothing from outside itself.
   * `runtime/native/src/platform/web/host.rs` describes the imports.
   * @param {BufferSource} code
   * @param {{words: string[], variables: Record<string, string | undefined>, isInteractive: boolean, fs?: any,
   *   write: (stream: number, bytes: Uint8Array) => void, read: (target: Uint8Array) => number}} host
   * @returns {number} the exit code
   */
  function run(code, { words, variables, isInteractive, fs, write, read }) {
    const [OUTPUT, ERROR, FAILED, CLOSED, PANIC, FAULT] = [1, 2, -1, -2, 101, 139];
    const [INNERMOST_FRAMES, OUTPUT_BYTES, LEAST_STACK_BYTES] = [32, 1 << 16, 1 << 16];
    const encoder = new TextEncoder();
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const output = new Uint8Array(OUTPUT_BYTES);
    /** @type {Map<number, {position: number | null, appends: boolean}>} */
    const files = new Map();
    let [memory, left, buffered] = [new Uint8Array(), new Uint8Array(), 0];

    /** @type {(address: number, count: number) => Uint8Array} */
    const bytes = (address, count) => {
      // Growing leaves the old view empty.
      if (memory.length === 0) memory = new Uint8Array(exports.memory.buffer);
      return memory.subarray(address >>> 0, (address >>> 0) + (count >>> 0));
    };
    /** @type {(both: bigint) => string} */
    const text = (both) => decoder.decode(bytes(Number(BigInt.asUintN(32, both)), Number(both >> 32n)));
    /** @type {(value: string) => number} */
    const leave = (value) => (left = encoder.encode(value)).length;
    /** @type {(items: string[]) => number} */
    const leaveList = (items) => leave(items.map((item) => `${item}\0`).join(""));
    /** @type {(action: (...values: any[]) => number | void) => (...values: any[]) => number} */
    const fallible = (action) => (...values) => {
      try {
        return action(...values) ?? 0;
      } catch (error) {
        if (error instanceof RangeError && /stack/i.test(error.message)) throw error;
        return error.code === "EPIPE" ? CLOSED : FAILED;
      }
    };

    const flush = fallible(() => {
      const count = buffered;
      buffered = 0;
      if (count > 0) write(OUTPUT, output.subarray(0, count));
    });
    const writeOutput = fallible((address, count) => {
      const piece = bytes(address, count);
      const status = buffered + piece.length > OUTPUT_BYTES ? flush() : 0;
      if (status < 0) return status;
      if (piece.length > OUTPUT_BYTES) return write(OUTPUT, piece);
      output.set(piece, buffered);
      buffered += piece.length;
      return isInteractive && piece.includes(10) ? flush() : 0;
    });

    /** @type {(error: Error) => void} */
    const writeTrace = (error) => {
      const names = [...(error.stack ?? "").matchAll(/larva@(.*) #\d+/g)];
      const shown = names.slice(0, INNERMOST_FRAMES).map(([, name]) => `  at ${name}\n`);
      write(ERROR, encoder.encode(shown.join("") + (names.length > shown.length ? "  ... more\n" : "")));
    };

    /** @type {(file: number, transfer: (position: number | null) => number) => number} */
    const atPosition = (file, transfer) => {
      const state = files.get(file);
      const count = transfer(state.position);
      if (state.position !== null) state.position += count;
      return count;
    };

    class Exit {
      /** @param {number} code */
      constructor(code) {
        this.code = code;
      }
    }

    const larva = {
      write_output: writeOutput,
      flush,
      write: fallible((file, address, count) => {
        const piece = bytes(address, count);
        if (file === ERROR) return write(ERROR, piece) ?? piece.length;
        const state = files.get(file);
        if (state.appends && state.position !== null) state.position = fs.fstatSync(file).size;
        return atPosition(file, (position) => fs.writeSync(file, piece, 0, piece.length, position));
      }),
      read: fallible((file, address, count) => {
        const target = bytes(address, count);
        if (file === 0) return read(target);
        return atPosition(file, (position) => fs.readSync(file, target, 0, target.length, position));
      }),
      open: fallible((path, access) => {
        const [reads, writes, creates, truncates, appends, mustBeNew] = [1, 2, 4, 8, 16, 32].map((bit) => access & bit);
        const { O_RDWR, O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_EXCL } = fs.constants;
        const flags = (writes && (reads ? O_RDWR : O_WRONLY)) | (creates && O_CREAT) | (truncates && O_TRUNC);
        const file = fs.openSync(text(path), flags | (appends && O_APPEND) | (mustBeNew && O_CREAT | O_EXCL));
        // Node cannot seek, so each transfer says where.
        files.set(file, { position: fs.fstatSync(file).isFile() ? 0 : null, appends: appends !== 0 });
        return file;
      }),
      close: fallible((file) => (files.delete(file) ? fs.closeSync(file) : FAILED)),
      seek: fallible((file, offset, origin) => {
        const state = files.get(file);
        const position = offset + [0, state.position, fs.fstatSync(file).size][origin];
        return state.position === null || position < 0 ? FAILED : (state.position = position);
      }),
      describe: fallible((file, path, address) => {
        const found = file < 0 ? fs.statSync(text(path)) : fs.fstatSync(file);
        const facts = [+found.isDirectory(), +found.isFile(), found.size, Math.floor(found.mtimeMs)];
        new Float64Array(exports.memory.buffer, address >>> 0).set(facts);
      }),
      remove: fallible((path) => (fs.lstatSync(text(path)).isDirectory() ? fs.rmdirSync : fs.unlinkSync)(text(path))),
      rename: fallible((from, to) => fs.renameSync(text(from), text(to))),
      create_folder: fallible((path) => fs.mkdirSync(text(path))),
      list_folder: fallible((path) => leaveList(fs.readdirSync(text(path)))),
      words: () => leaveList(words),
      variable: (name) => (Object.hasOwn(variables, text(name)) ? leave(variables[text(name)]) : FAILED),
      take: (address) => bytes(address, left.length).set(left),
      monotonic_time: () => performance.now(),
      utc_time: () => Date.now(),
      zone_offset: (time) => new Date(time).getTimezoneOffset() * -60_000,
      sleep: (time) => {
        // A page has shared memory only if its server asks for that.
        const word = typeof SharedArrayBuffer === "undefined" ? null : new Int32Array(new SharedArrayBuffer(4));
        for (const end = performance.now() + time; performance.now() < end; ) {
          if (word) Atomics.wait(word, 0, 0, end - performance.now());
        }
      },
      trace: () => writeTrace(new Error()),
      exit: (code) => {
        throw new Exit(code);
      },
    };

    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(code), { larva });
    const stackTop = exports.__stack_pointer.value >>> 0;
    Error.stackTraceLimit = 2 * INNERMOST_FRAMES;
    try {
      return exports.larva_main(0, 0);
    } catch (error) {
      flush();
      if (error instanceof Exit) return error.code;
      const stackPointer = exports.__stack_pointer.value >>> 0;
      // Either the engine's stack has run out, or the one in memory, which lies lowest and grows downwards.
      const isOverflow = /call stack|recursion/.test(error.message) || stackPointer < LEAST_STACK_BYTES || stackPointer > stackTop;
      if (!isOverflow && !(error instanceof WebAssembly.RuntimeError)) throw error;
      write(ERROR, encoder.encode(isOverflow ? "larva panic: stack overflow\n" : `larva: fault: ${error.message}\n`));
      writeTrace(error);
      return isOverflow ? PANIC : FAULT;
    }
  }

  /** @param {typeof run} run */
  function inNodeWorker(run) {
    const [fs, { parentPort }] = [require("node:fs"), require("node:worker_threads")];
    /** @type {(transfer: () => number) => number} */
    const patiently = (transfer) => {
      for (;;) {
        try {
          return transfer();
        } catch (error) {
          if (error.code === "EOF") return 0;
          // Another process may have made the stream non-blocking.
          if (error.code !== "EAGAIN") throw error;
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
        }
      }
    };
    /** @type {(stream: number, bytes: Uint8Array) => void} */
    const write = (stream, bytes) => {
      for (let done = 0; done < bytes.length; ) done += patiently(() => fs.writeSync(stream, bytes, done));
    };
    /** @type {(target: Uint8Array) => number} */
    const read = (target) => patiently(() => fs.readSync(0, target, 0, target.length, null));
    parentPort.once("message", ({ code, words, isInteractive }) => {
      parentPort.postMessage(run(code, { words, variables: process.env, isInteractive, fs, write, read }));
    });
    parentPort.postMessage("ready");
  }

  async function startInNode() {
    const { Worker } = await import("node:worker_threads");
    const resourceLimits = { stackSizeMb: NODE_STACK_MEGABYTES };
    // Linking its streams to ours would make a pipe non-blocking for every process that shares it.
    const options = { eval: true, resourceLimits, stdout: true, stderr: true, trackUnmanagedFds: false };
    const worker = new Worker(`(${inNodeWorker})(${run})`, options);
    const ready = new Promise((resolve) => worker.once("message", resolve));
    const [fs, path, tty, v8] = await Promise.all(["fs", "path", "tty", "v8"].map((name) => import(`node:${name}`)));
    const file = path.join(path.dirname(fs.realpathSync(process.argv[1])), MODULE);
    let code;
    try {
      code = fs.readFileSync(file);
    } catch (error) {
      console.error(`larva: ${file}: cannot read it: ${error.code}`);
      process.exit(1);
    }
    // Any flag makes V8 reject the cached code of Node's own modules, so the worker starts first.
    await ready;
    // A running loop never leaves the code of V8's quick compiler. So late, a flag no longer implies the others.
    const version = parseInt(process.versions.node);
    if (TRIED_NODES.includes(version) && !process.execArgv.includes("--liftoff")) {
      v8.setFlagsFromString(`--no-liftoff --no-wasm-dynamic-tiering${version >= 24 ? " --no-wasm-deopt" : ""}`);
    }
    worker.once("message", (exitCode) => process.exit(exitCode & 0xff));
    worker.postMessage({ code, words: process.argv.slice(2), isInteractive: tty.isatty(1) });
  }

  /** @param {typeof run} run */
  function inWebWorker(run) {
    onmessage = ({ data: { code, words, variables, input } }) => {
      const decoders = [new TextDecoder(), new TextDecoder(), new TextDecoder()];
      let unread = new TextEncoder().encode(input);
      /** @type {(stream: number, bytes: Uint8Array) => void} */
      const write = (stream, bytes) => postMessage({ stream, text: decoders[stream].decode(bytes, { stream: true }) });
      /** @type {(target: Uint8Array) => number} */
      const read = (target) => {
        const piece = unread.subarray(0, target.length);
        target.set(piece);
        unread = unread.subarray(piece.length);
        return piece.length;
      };
      postMessage({ exitCode: run(code, { words, variables, isInteractive: true, write, read }) });
    };
  }

  /**
   * Runs a module in a worker, so that the page stays alive. `print` gets standard output as stream 1, and errors as 2.
   * @param {BufferSource} code
   * @param {{print: (text: string, stream: number) => void, words?: string[], variables?: Record<string, string>,
   *   input?: string}} options
   * @returns {Promise<number>} the exit code
   */
  function start(code, { print, words = [], variables = {}, input = "" }) {
    const source = URL.createObjectURL(new Blob([`(${inWebWorker})(${run})`], { type: "text/javascript" }));
    const worker = new Worker(source);
    worker.postMessage({ code, words, variables, input });
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => ("exitCode" in data ? resolve(data.exitCode) : print(data.text, data.stream));
      worker.onerror = ({ message }) => reject(new Error(message));
    }).finally(() => {
      worker.terminate();
      URL.revokeObjectURL(source);
    });
  }

  if (typeof document === "undefined" && globalThis.process?.versions?.node) startInNode();
  else globalThis.larva = { start };
})();
