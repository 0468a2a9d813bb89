"""Our tools and their results, in MCP's forms."""

from urllib.parse import quote

from mcp import types

from skillcore import Attachment, Tool, Toolkit, ToolResult


def listing(toolkit: Toolkit, *, scripts: bool, has_extension: bool) -> types.ListToolsResult:
    names = toolkit.tool_names
    # The extension gives its clients a catalog of their own, less the skills that have functions.
    needs_catalog = not has_extension or any(s.has_functions for s in toolkit.registry.values())
    tools = []
    for tool in toolkit.tools:
        if tool.name == names.load and needs_catalog:
            # Not in the server's instructions, which many clients never show to the model.
            tool = tool._replace(description=f"{tool.description}\n\n{toolkit.catalog}")
        if scripts or tool.name != names.run:
            tools.append(_declared(tool, read_only=tool.name != names.run))
    return types.ListToolsResult(tools=tools)


def answer(result: ToolResult) -> types.CallToolResult:
    content = [types.TextContent(text=result.text), *map(_attached, result.attachments)]
    return types.CallToolResult(content=content, is_error=result.is_error)


def _declared(tool: Tool, read_only: bool) -> types.Tool:
    properties = tool.parameters["properties"]
    required = [name for name, schema in properties.items() if isinstance(schema["type"], str)]
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema={**tool.parameters, "required": required},
        annotations=types.ToolAnnotations(read_only_hint=read_only, open_world_hint=not read_only),
    )


def _attached(file: Attachment) -> types.ContentBlock:
    if file.is_image:
        return types.ImageContent(data=file.base64, mime_type=file.media_type)
    uri = f"attachment:{quote(file.name, errors='replace')}"
    blob = types.BlobResourceContents(uri=uri, mime_type=file.media_type, blob=file.base64)
    return types.EmbeddedResource(resource=blob)
