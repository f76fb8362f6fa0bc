// An official MCP client. Its argument is JSON: {package, command, args} for stdio, or
// {package, url, headers} for HTTP. The package "sdk" makes the handshake of 2025-11-25, and
// "client" asks for the newest revision that it knows.
//
// Each line of input is {method, params}, for a method of the client, and gets a line with {result}
// or {error}. With {untilProgress} it gets the first {progress} instead, and the request goes on.
// The line {cancel} cancels the last request.
const readline = require("node:readline");

function load(name) {
  if (name === "client") {
    return {
      ...require("@modelcontextprotocol/client"),
      ...require("@modelcontextprotocol/client/stdio"),
    };
  }
  return {
    ...require("@modelcontextprotocol/sdk/client/index.js"),
    ...require("@modelcontextprotocol/sdk/client/stdio.js"),
    ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
  };
}

async function connect(setup) {
  const { Client, StdioClientTransport, StreamableHTTPClientTransport } = load(setup.package);
  const client = new Client(
    { name: "paddock-stories", version: "1" },
    setup.package === "client" ? { versionNegotiation: { mode: "auto" } } : {},
  );
  client.onerror = (error) => {
    console.error(error);
    process.exitCode = 1;
  };
  await client.connect(
    setup.url
      ? new StreamableHTTPClientTransport(new URL(setup.url), {
          requestInit: { headers: setup.headers },
        })
      : new StdioClientTransport({ command: setup.command, args: setup.args, env: process.env }),
  );
  return client;
}

let cancellation;

function perform(client, setup, { method, params, untilProgress }) {
  return new Promise((answer) => {
    cancellation = new AbortController();
    const options = { signal: cancellation.signal };
    if (untilProgress) options.onprogress = (progress) => answer({ progress });
    // The older package takes a schema before the options.
    const schema = setup.package === "sdk" && method === "callTool" ? [undefined] : [];
    Promise.resolve(client[method](params, ...schema, options)).then(
      (result) => answer({ result }),
      (error) => answer({ error: error.code, message: error.message }),
    );
  });
}

async function main() {
  const setup = JSON.parse(process.argv[2]);
  const client = await connect(setup);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    if (request.cancel) cancellation.abort();
    else console.log(JSON.stringify(await perform(client, setup, request)));
  }
  // Closing aborts whatever stream is still open, which the client reports as an error.
  client.onerror = undefined;
  await client.close();
}

main();
