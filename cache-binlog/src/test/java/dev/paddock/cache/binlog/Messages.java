package dev.paddock.cache.binlog;

/** Messages for tests. Their JSON is written with single quotes. */
final class Messages {
    private Messages() {}

    static String json(String text) {
        return text.replace('\'', '"');
    }

    static String canalMessage(String type, String fields) {
        return json("{'database':'shop','table':'post','type':'" + type + "','isDdl':false," + fields + "}");
    }

    static String debeziumMessage(String op, String before, String after) {
        return json("{'op':'" + op + "','source':{'connector':'mysql','db':'shop','table':'post'},'before':" + before
                + ",'after':" + after + "}");
    }

    /** A row whose column k has this type and text. */
    static Row canal(String mysqlType, String text) {
        String fields = json("'mysqlType':{'k':'%s'},'data':[{'k':'%s'}]");
        return after(CanalJson.parse(canalMessage("INSERT", fields).formatted(mysqlType, text)));
    }

    /** A row whose column k has this schema, or none if that is empty, and this value. */
    static Row debezium(String schema, String value) {
        String event = debeziumMessage("c", "null", "{'k':" + value + "}");
        return after(DebeziumJson.parse(
                schema.isEmpty()
                        ? event
                        : json("{'schema':{'fields':[{'field':'after','fields':[{'field':'k'," + schema
                                + "}]}]},'payload':" + event + "}")));
    }

    static Row after(ChangeEvent event) {
        return event.rows.get(0).after();
    }
}
