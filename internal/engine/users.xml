<!-- Headroom writes this file again at every start, with a new password. -->
<clickhouse>
  <profiles>
    <default>
      <!-- Headroom batches its own inserts; queueing them again only delays the acknowledgement. -->
      <async_insert>0</async_insert>
      <!-- How many seconds an idle connection may take to notice a shutdown. -->
      <poll_interval>1</poll_interval>
    </default>
    <single_session>
      <max_sessions_for_user>1</max_sessions_for_user>
    </single_session>
  </profiles>
  <users>
    <!-- The library logs in as this user, from localhost and with no password, before it runs any statement.
         It keeps the only session allowed for as long as the port is open. -->
    <default>
      <password></password>
      <profile>single_session</profile>
      <networks><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT SYSTEM LISTEN, CREATE TEMPORARY TABLE ON *.*</query>
        <query>GRANT READ ON FILE</query>
      </grants>
    </default>
    <headroom>
      <password_sha256_hex>PASSWORD_SHA256</password_sha256_hex>
      <profile>default</profile>
      <networks><ip>127.0.0.1</ip></networks>
    </headroom>
  </users>
</clickhouse>
