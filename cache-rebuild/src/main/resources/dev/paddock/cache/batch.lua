-- Runs the operations in order. Returns the time in microseconds, then an answer and its data for each operation.
-- One that fails, as a write does on a full server, fails only itself.

local reply = {time[1] * 1000000 + time[2]}
local op = {}
for i = 1, #KEYS - 4 do
  local name
  name, op.id, op.format, op.stamp, op.millis, op.keep = struct.unpack('>sc8c8ddd', ARGV[2 * i + 2])
  local ok, answer, data = pcall(operations[name], KEYS[i + 4], op, ARGV[2 * i + 3])
  if not ok then
    answer, data = FAILED, type(answer) == 'table' and answer.err or tostring(answer)
  end
  reply[2 * i], reply[2 * i + 1] = answer, data or 0
end
return reply
