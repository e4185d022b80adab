<!-- Headroom writes this file again at every start. For other settings, use HEADROOM_CLICKHOUSE_URL. -->
<clickhouse>
  <users_config>users.xml</users_config>
  <timezone>UTC</timezone>

  <!-- The kernel picks the port as the engine binds it, so no other program can take it first. -->
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>0</tcp_port>

  <!-- At most two files of 5 MB. No system log table is declared, so none is kept. -->
  <logger>
    <log>engine.log</log>
    <size>5M</size>
    <count>1</count>
    <compress>false</compress>
    <console>false</console>
  </logger>

  <!-- The engine shares its machine with Headroom and, on a laptop, with everything else. -->
  <max_server_memory_usage_to_ram_ratio>0.7</max_server_memory_usage_to_ram_ratio>
  <mark_cache_size>268435456</mark_cache_size>
  <index_mark_cache_size>67108864</index_mark_cache_size>
  <primary_index_cache_size>134217728</primary_index_cache_size>

  <!-- Enough to merge several tables at once, without a dedicated server's hundreds of idle threads. -->
  <background_pool_size>4</background_pool_size>
  <background_schedule_pool_size>8</background_schedule_pool_size>
  <background_common_pool_size>2</background_common_pool_size>
  <max_thread_pool_free_size>64</max_thread_pool_free_size>

  <!-- Give space back soon after a DROP. The default of eight minutes outlasts most commands. -->
  <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>

  <merge_tree>
    <!-- An acknowledged insert, and the merge that replaces it, are on the disk. -->
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <!-- Merged parts are synced, so their sources need not be kept in case of a power cut. -->
    <old_parts_lifetime>5</old_parts_lifetime>
    <!-- The defaults assume a pool of 32 tasks; this one has 8. -->
    <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
    <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
    <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>2</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
  </merge_tree>
</clickhouse>
